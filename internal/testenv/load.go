package testenv

import (
	"context"
	"fmt"
	"net/http"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// GenerateStudents returns count ids that consist of prefix and an index from 0.
func GenerateStudents(prefix string, count int) []string {
	students := make([]string, count)
	for i := range students {
		students[i] = fmt.Sprint(prefix, i)
	}
	return students
}

// NewClaimRequests returns one claim of the campaign key for each student, with a token that has groups.
func NewClaimRequests(key campaign.Key, students []string, groups ...string) []load.Request {
	requests := make([]load.Request, len(students))
	for i, student := range students {
		requests[i] = load.Request{Method: http.MethodPut, Path: load.ClaimPath(key), Token: SignToken(student, groups...)}
	}
	return requests
}

// SendConcurrently sends requests over connectionCount connections, which it spreads over issuers.
func SendConcurrently(ctx context.Context, connectionCount int, requests []load.Request, issuers ...*Issuer) load.Result {
	generator := load.Generator{Connections: connectionCount, Requests: requests}
	for _, issuer := range issuers {
		generator.Clients = append(generator.Clients, issuer.Client)
	}
	return generator.Run(ctx)
}
