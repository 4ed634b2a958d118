// Package api holds the description of the HTTP API. The CRD is in the version's package below.
package api

import _ "embed"

// OpenAPI describes the HTTP API.
//
//go:embed openapi.yaml
var OpenAPI []byte
