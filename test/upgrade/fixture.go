// Package upgrade tests that the current code opens what a released binary stored.
//
// The program in ./generate writes a release's fixture into testdata. A committed
// fixture is never edited to make a migration pass. This file holds what the
// generator and the tests share, and uses no internal package.
package upgrade

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The files of a fixture.
const (
	DumpFile      = "dump.sql"
	ObjectsFile   = "objects.json"
	ReadsFile     = "reads.jsonl"   // An Exchange for each GET.
	RetriesFile   = "retries.jsonl" // An Exchange for each redemption that has an Idempotency-Key and was not undone.
	RecordsFile   = "kafka.jsonl"   // A KafkaRecord for each claim that was pending.
	ClaimsTopic   = "firstcome.claims"
	StaffGroup    = "firstcome:staff:default"
	RedeemerGroup = "firstcome:redeem:default"
)

// Student ids that have two Unicode normalization forms.
const (
	JoseNFC = "jos\u00e9"
	JoseNFD = "jose\u0301"
	ZoeNFD  = "zoe\u0308"
	KimNFD  = "\u1100\u1175\u11b7"
)

// Caller is the content of a token.
type Caller struct {
	ID     string   `json:"id"`
	Groups []string `json:"groups,omitempty"`
	Email  string   `json:"email,omitempty"`
	Locale string   `json:"locale,omitempty"`
}

// The callers of the staff routes.
var (
	Registrar = Caller{ID: "registrar", Groups: []string{StaffGroup}}
	Till      = Caller{ID: "till-1", Groups: []string{RedeemerGroup}}
)

// SignToken returns a portal token for the caller.
func (c Caller) SignToken(secret string) (string, error) {
	claims := jwt.MapClaims{"sub": c.ID, "aud": "firstcome", "exp": time.Now().Add(time.Hour).Unix()}
	if len(c.Groups) > 0 {
		claims["groups"] = c.Groups
	}
	if c.Email != "" {
		claims["email"] = c.Email
	}
	if c.Locale != "" {
		claims["locale"] = c.Locale
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
}

// Request is an HTTP request that can be stored and sent again.
type Request struct {
	Caller         Caller `json:"caller"`
	Method         string `json:"method"`
	Path           string `json:"path"`
	Body           string `json:"body,omitempty"`
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
}

// Exchange is a request with its response. A JSON Lines response is stored as an array.
type Exchange struct {
	Request  Request         `json:"request"`
	Status   int             `json:"status"`
	Response json.RawMessage `json:"response"`
}

// KafkaRecord is a record of ClaimsTopic, byte for byte.
type KafkaRecord struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Claim holds the fields of a claim, or of an export's row, that the callers inspect.
type Claim struct {
	Student  string `json:"student"`
	State    string `json:"state"`
	Code     string `json:"code"`
	Number   int    `json:"number"`
	Position int    `json:"position"`
	Drawn    bool   `json:"drawn"`
}

// CampaignPath returns the path of a campaign in the namespace default.
func CampaignPath(name string) string { return "/v1/campaigns/default/" + name }

// CouponPath returns the path of a coupon in the namespace default.
func CouponPath(code string) string { return "/v1/coupons/default/" + code }

// NewClaimRequest returns a request for the caller's own claim.
func NewClaimRequest(method, name string, caller Caller) Request {
	return Request{Caller: caller, Method: method, Path: CampaignPath(name) + "/claim"}
}

// NewStaffRequest returns the registrar's request for a student's claim.
func NewStaffRequest(method, name, student string) Request {
	request := Request{Caller: Registrar, Method: method, Path: CampaignPath(name) + "/claims/" + url.PathEscape(student)}
	if method != http.MethodGet {
		request.Body = `{"reason": "decided by the dean"}`
	}
	return request
}

// NewExportRequest returns the registrar's request for a campaign's JSON Lines export.
func NewExportRequest(name string) Request {
	return Request{Caller: Registrar, Method: http.MethodGet, Path: CampaignPath(name) + "/claims"}
}

// Client sends requests to the issuer at URL, with tokens signed with Secret.
type Client struct{ URL, Secret string }

// Send returns the response to request, whatever its status.
func (c Client) Send(ctx context.Context, request Request) (Exchange, error) {
	token, err := request.Caller.SignToken(c.Secret)
	if err != nil {
		return Exchange{}, fmt.Errorf("sign a token for %q: %w", request.Caller.ID, err)
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, c.URL+request.Path, strings.NewReader(request.Body))
	if err != nil {
		return Exchange{}, err
	}
	outgoing.Header.Set("Authorization", "Bearer "+token)
	isExport := strings.HasSuffix(request.Path, "/claims")
	if isExport {
		outgoing.Header.Set("Accept", "application/jsonl")
	}
	if request.IdempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", request.IdempotencyKey)
	}
	response, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		return Exchange{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Exchange{}, fmt.Errorf("read the response to %s %s: %w", request.Method, request.Path, err)
	}
	switch body = bytes.TrimSpace(body); {
	case isExport && response.StatusCode == http.StatusOK:
		body = fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(body, []byte("\n"), []byte(",")))
	case len(body) == 0:
		body = []byte("null")
	}
	return Exchange{Request: request, Status: response.StatusCode, Response: body}, nil
}
