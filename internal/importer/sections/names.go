package sections

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	maxNameLength        = 253
	hashLength           = 10
	maxCatalogNameLength = maxNameLength - hashLength - 3
)

var (
	nonAlphanumeric      = regexp.MustCompile(`[^\pL\pN\pM]+`)
	nonASCIIAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)
)

// buildName returns CATALOG.KEY as a valid object name, or "" if key has no letter or digit.
// KEY has no dot, so the names of two catalogs never collide. A hash stands for the characters that a name cannot contain.
func buildName(catalog, key string) string {
	folded := strings.Trim(nonAlphanumeric.ReplaceAllString(strings.ToLower(norm.NFKC.String(key)), "-"), "-")
	if folded == "" {
		return ""
	}
	suffix := strings.Trim(nonASCIIAlphanumeric.ReplaceAllString(folded, "-"), "-")
	if available := maxNameLength - len(catalog) - 1; suffix != folded || len(suffix) > available {
		prefix := strings.TrimRight(suffix[:min(len(suffix), available-hashLength-1)], "-")
		hash := sha256.Sum256([]byte(folded))
		suffix = strings.TrimLeft(fmt.Sprintf("%s-%x", prefix, hash[:hashLength/2]), "-")
	}
	return catalog + "." + suffix
}
