package campaign

import (
	"net/mail"
	"strings"
)

const (
	maxEmailBytes    = 254
	maxLanguageBytes = 64
)

// Contact is the address and language of a student's notifications. Its JSON form is stored.
type Contact struct {
	Email string `json:"email,omitempty"`
	// Language is a locale or an Accept-Language header, unparsed.
	Language string `json:"language,omitempty"`
}

// Sanitize drops or truncates values that are too long or not printable ASCII, so that no contact can fail a batch.
func (c Contact) Sanitize() Contact {
	if len(c.Email) > maxEmailBytes || !isPrintableASCII(c.Email) {
		c.Email = ""
	}
	if len(c.Language) > maxLanguageBytes {
		// Truncate at a comma: the first tags have priority, and a partial tag would invalidate the list.
		c.Language = c.Language[:max(0, strings.LastIndexByte(c.Language[:maxLanguageBytes], ','))]
	}
	if !isPrintableASCII(c.Language) {
		c.Language = ""
	}
	return c
}

func isPrintableASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// IsPlainAddress reports whether s is one e-mail address in ASCII, with no name, comment or quotes.
func IsPlainAddress(s string) bool {
	if s == "" || len(s) > maxEmailBytes || !isPrintableASCII(s) || strings.Contains(s, "[") {
		return false
	}
	parsed, err := mail.ParseAddress(s)
	return err == nil && parsed.Address == s
}
