// Package load generates HTTP load. Its client is lightweight, because it often shares a machine with the server.
package load

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
)

const requestTimeout = 30 * time.Second

// Client keeps connections to one URL. It never retries, so every failure is seen.
type Client struct {
	base string
	host *fasthttp.HostClient
}

// NewClient returns a client of the issuers at the URL.
func NewClient(address string) (*Client, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL like https://firstcome.example.edu", address)
	}
	isTLS := parsed.Scheme == "https"
	return &Client{strings.TrimSuffix(address, "/"), &fasthttp.HostClient{
		Addr: fasthttp.AddMissingPort(parsed.Host, isTLS), IsTLS: isTLS, DialDualStack: true,
		MaxConns: 1 << 20, MaxIdemponentCallAttempts: 1,
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout,
		NoDefaultUserAgentHeader: true, DisablePathNormalizing: true,
	}}, nil
}

// Close closes the idle connections.
func (c *Client) Close() { c.host.CloseIdleConnections() }

// Request is one HTTP request.
type Request struct {
	Method, Path, Token string
	// Body, if set, is JSON.
	Body string
}

// CampaignPath is the path of a campaign.
func CampaignPath(key campaign.Key) string { return "/v1/campaigns/" + key.String() }

// CatalogPath is the path of the catalog with that campaign.CatalogKey.
func CatalogPath(key campaign.Key) string {
	return "/v1/catalogs/" + key.Namespace + "/" + key.ObjectName()
}

// ClaimPath is the path of the caller's claim in a campaign.
func ClaimPath(key campaign.Key) string { return CampaignPath(key) + "/claim" }

// Response is the result of a Request. After a transport error, Status is 0 and Err is set.
type Response struct {
	Status   int
	Body     string
	Err      error
	Duration time.Duration
}

// Do sends a request.
func (c *Client) Do(r Request) Response {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(r.Method)
	if r.Body != "" {
		request.SetBodyString(r.Body)
	}
	request.SetRequestURI(c.base + r.Path)
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	start := time.Now()
	if err := c.host.Do(request, response); err != nil {
		return Response{Err: err, Duration: time.Since(start)}
	}
	return Response{Status: response.StatusCode(), Body: string(response.Body()), Duration: time.Since(start)}
}

// Claim decodes the body. It is zero if the body is no claim.
func (r Response) Claim() httpapi.Claim { return decodeBody[httpapi.Claim](r) }

// Campaign decodes the body. It is zero if the body is no campaign.
func (r Response) Campaign() httpapi.Campaign { return decodeBody[httpapi.Campaign](r) }

// Reason is the reason of a problem, or "".
func (r Response) Reason() campaign.Reason {
	if r.Status < fasthttp.StatusBadRequest {
		return "" // A refused claim has a reason too.
	}
	return campaign.Reason(decodeBody[httpapi.Problem](r).Reason)
}

func decodeBody[T httpapi.Claim | httpapi.Campaign | httpapi.Problem](r Response) (value T) {
	_ = json.Unmarshal([]byte(r.Body), &value)
	return value
}
