package campaign_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestParseKeyAcceptsOnlyKubernetesNames(t *testing.T) {
	for text, expected := range map[string]string{"ai-lecture": "default/ai-lecture", "cs/os.2027": "cs/os.2027"} {
		key, err := campaign.ParseKey(text, "default")
		require.NoError(t, err)
		assert.Equal(t, expected, key.String())
	}
	for _, text := range []string{
		"", "/a", "a/", "a/b/c", "AI", "-a", "a\n", "a\x00", "a\xff", "{a}", strings.Repeat("a", 254), strings.Repeat("a", 64) + "/a",
	} {
		_, err := campaign.ParseKey(text, "default")
		assert.Error(t, err, "%q", text)
	}
}

func TestCheckStudentRejectsEmptyLongAndInvalidIDs(t *testing.T) {
	longest := strings.Repeat("a", campaign.MaxStudentBytes)
	for _, id := range []string{"20270001", "kim@example.edu", "김민준", longest} {
		assert.NoError(t, campaign.CheckStudent(id), "%q", id)
	}
	for _, id := range []string{"", "  ", "a\x00", "a\nb", "a\xff", "a\ufffd", longest + "a"} {
		assert.Error(t, campaign.CheckStudent(id), "%q", id)
	}
}

func TestFoldStudentLowercasesAndTrimsButPreservesHomoglyphs(t *testing.T) {
	for id, expected := range map[string]string{
		" Kim@Example.EDU\t": "kim@example.edu", "ÉLODIE": "élodie", "김 민준": "김 민준",
		"\u212aim": "\u212aim", "\u0130pek": "\u0130pek",
	} {
		assert.Equal(t, expected, campaign.FoldStudent(id))
		assert.Equal(t, expected, campaign.FoldStudent(expected))
	}
}

func TestCodesDifferAndUseAllOfCrockfordsAlphabet(t *testing.T) {
	const count = 2000
	codes, letters := map[string]bool{}, map[rune]bool{}
	for range count {
		code := campaign.NewCode()
		require.Regexp(t, `^[0-9A-HJKMNP-TV-Z]{12}$`, code)
		codes[code] = true
		for _, letter := range code {
			letters[letter] = true
		}
	}
	assert.Len(t, codes, count)
	assert.Len(t, letters, 32)
}
