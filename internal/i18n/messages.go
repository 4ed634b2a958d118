// Package i18n holds the localized messages of the web page and the notifications.
package i18n

import (
	"embed"
	"encoding/json"
	"io/fs"
	"strings"

	"golang.org/x/text/language"
)

//go:embed */*.json
var files embed.FS

// Messages holds one language's messages by key. Placeholders have the form {name}.
type Messages map[string]string

// Languages lists the supported languages. The first is the fallback.
var Languages = []string{"en", "ko"}

var (
	matcher            = language.NewMatcher([]language.Tag{language.English, language.Korean})
	messagesByLanguage = map[string]Messages{}
)

func init() {
	for _, name := range Languages {
		messages := Messages{}
		paths, _ := fs.Glob(files, "*/"+name+".json")
		for _, path := range paths {
			content, _ := files.ReadFile(path)
			if err := json.Unmarshal(content, &messages); err != nil {
				panic(path + ": " + err.Error())
			}
		}
		messagesByLanguage[name] = messages
	}
}

// MatchLanguage returns the best language for preferences: locales or Accept-Language headers, by priority.
func MatchLanguage(preferences ...string) string {
	_, index := language.MatchStrings(matcher, preferences...)
	return Languages[index]
}

// LoadMessages returns the messages of the language that best matches preference.
func LoadMessages(preference string) Messages { return messagesByLanguage[MatchLanguage(preference)] }

// Text returns the message key with its placeholders replaced. pairs alternates names and values.
func (m Messages) Text(key string, pairs ...string) string {
	replacements := make([]string, len(pairs))
	for i, element := range pairs {
		replacements[i] = element
		if i%2 == 0 {
			replacements[i] = "{" + element + "}"
		}
	}
	return strings.NewReplacer(replacements...).Replace(m[key])
}
