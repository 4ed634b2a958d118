package apiclient

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// NormalizeURL validates the issuers' address, and adds a missing scheme: http for a loopback host, and https for any other.
func NormalizeURL(address string) (string, error) {
	address = strings.TrimSpace(address)
	hasScheme := strings.Contains(address, "://")
	if !hasScheme {
		address = "https://" + strings.TrimPrefix(address, "//")
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") || strings.ContainsAny(address, "?#") {
		return "", errInvalidURL
	}
	if ip, _ := netip.ParseAddr(parsed.Hostname()); !hasScheme && (ip.IsLoopback() || strings.EqualFold(parsed.Hostname(), "localhost")) {
		parsed.Scheme = "http"
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}

var errInvalidURL = errors.New("--url or FIRSTCOME_URL is not usable: write https://seats.example.edu or localhost:8080")
