package apiclient

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNormalizeURLAssumesHTTPOnlyForLoopback(t *testing.T) {
	for address, expected := range map[string]string{
		"localhost:8080":             "http://localhost:8080",
		"127.0.0.1:8080/":            "http://127.0.0.1:8080",
		"[::1]:8080":                 "http://[::1]:8080",
		"seats.example.edu/api":      "https://seats.example.edu/api",
		"seats.example.edu:80":       "https://seats.example.edu:80",
		"localhost.example.edu":      "https://localhost.example.edu",
		"localhost:1@example.edu":    "https://localhost:1@example.edu",
		"http://seats.example.edu":   "http://seats.example.edu",
		"https://localhost":          "https://localhost",
		"ftp://seats.example.edu":    "",
		":8080":                      "",
		"https://example.edu/?debug": "",
	} {
		actual, err := NormalizeURL(address)
		assert.Equal(t, expected, actual, address)
		assert.Equal(t, expected == "", err != nil, address)
	}
}
