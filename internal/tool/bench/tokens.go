package bench

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/issuer/auth"
)

const tokenLifetime = 7 * 24 * time.Hour

// tokenCache signs each student's token once, for all runs.
type tokenCache struct {
	progress              io.Writer
	portal, grouped, oidc *signer
	provider              *httptest.Server
}

// signer is one source of tokens, and the settings under which a server accepts them.
type signer struct {
	auth   auth.Config
	sign   func(student int) (string, error)
	signed []string
}

func newTokenCache(progress io.Writer) *tokenCache {
	config := auth.Config{Secret: rand.Text() + rand.Text()}
	portal := func(groups func(i int) []string) *signer {
		return &signer{auth: config, sign: func(i int) (string, error) {
			return auth.Sign(config, auth.Identity{Student: formatStudentID(i), Groups: groups(i)}, tokenLifetime)
		}}
	}
	years := []string{"year-1", "year-2", "year-3", seniorGroup}
	return &tokenCache{
		progress: progress, portal: portal(func(int) []string { return nil }),
		grouped: portal(func(i int) []string { return []string{years[i%len(years)]} }),
	}
}

func (t *tokenCache) close() {
	if t.provider != nil {
		t.provider.Close()
	}
}

// getTokens returns the tokens of count different students.
func (t *tokenCache) getTokens(ctx context.Context, work workload, count int) (auth.Config, []string, error) {
	s := t.portal
	if work.hasRoster {
		s = t.grouped
	}
	if work.usesRS256 {
		if err := t.startProvider(); err != nil {
			return auth.Config{}, nil, err
		}
		s = t.oidc
	}
	if signedCount := len(s.signed); signedCount < count {
		fmt.Fprintf(t.progress, "Signing %s tokens\n", formatInteger(count-signedCount))
		s.signed = append(s.signed, make([]string, count-signedCount)...)
		var group errgroup.Group
		workers := runtime.GOMAXPROCS(0)
		for worker := range workers {
			group.Go(func() (err error) {
				for i := signedCount + worker; i < count && err == nil; i += workers {
					if err = ctx.Err(); err == nil {
						s.signed[i], err = s.sign(i)
					}
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return auth.Config{}, nil, err
		}
	}
	return s.auth, s.signed[:count], nil
}

// formatStudentID permutes i, because ids in ascending order would make index inserts unrealistically cheap.
func formatStudentID(i int) string {
	const multiplier = 2654435761 // an odd multiplier is a bijection modulo 2^32
	return fmt.Sprintf("%010d", uint32(i)*multiplier)
}

// startProvider serves OIDC discovery and the key set on loopback.
func (t *tokenCache) startProvider() error {
	if t.provider != nil {
		return nil
	}
	const keyID = "bench"
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	jwk, err := jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: keyID}})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	t.provider = httptest.NewServer(mux)
	url := t.provider.URL
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"issuer": url, "jwks_uri": url + "/keys"})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(jwkset.JWKSMarshal{Keys: []jwkset.JWKMarshal{jwk.Marshal()}})
	})
	t.oidc = &signer{auth: auth.Config{OIDCIssuer: url, StudentClaim: "sub"}, sign: func(student int) (string, error) {
		token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer: url, Subject: formatStudentID(student), Audience: []string{auth.DefaultAudience}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(tokenLifetime)),
		})
		token.Header["kid"] = keyID
		return token.SignedString(key)
	}}
	return nil
}
