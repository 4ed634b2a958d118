package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"hash"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// portalVerifier verifies the tokens that are signed with a shared secret. The jwt package's parser keys a new
// HMAC for each token and takes twice as long, which costs a sell-out about a tenth of its rate.
type portalVerifier struct {
	// macs has a pool of keyed hashes for each secret.
	macs []*sync.Pool
}

func (p *portalVerifier) addSecret(secret string) {
	p.macs = append(p.macs, &sync.Pool{New: func() any { return hmac.New(sha256.New, []byte(secret)) }})
}

// parseToken returns the claims, which are not yet validated, of an HS256 token that one of the secrets has signed.
func (p *portalVerifier) parseToken(token string) (claims jwt.MapClaims, ok bool) {
	dot := strings.LastIndexByte(token, '.')
	if dot < 0 || !p.hasValidSignature(token[:dot], token[dot+1:]) {
		return nil, false
	}
	header, payload, _ := strings.Cut(token[:dot], ".")
	ok = isHS256Header(header) && decodeSegment(payload, &claims)
	return claims, ok
}

func isHS256Header(segment string) bool {
	// Most libraries write exactly {"alg":"HS256","typ":"JWT"}.
	if segment == "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9" {
		return true
	}
	var header struct {
		Algorithm string `json:"alg"`
	}
	return decodeSegment(segment, &header) && header.Algorithm == jwt.SigningMethodHS256.Alg()
}

func (p *portalVerifier) hasValidSignature(text, signature string) bool {
	actualMAC, err := base64.RawURLEncoding.DecodeString(signature)
	if err != nil || len(actualMAC) != sha256.Size {
		return false
	}
	for _, pool := range p.macs {
		mac := pool.Get().(hash.Hash)
		mac.Reset()
		mac.Write([]byte(text))
		isEqual := hmac.Equal(mac.Sum(nil), actualMAC)
		pool.Put(mac)
		if isEqual {
			return true
		}
	}
	return false
}

// jsonOptions accept what the jwt package accepts.
var jsonOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decodeSegment[T any](segment string, target *T) bool {
	data, err := base64.RawURLEncoding.DecodeString(segment)
	return err == nil && json.Unmarshal(data, target, jsonOptions) == nil
}

// Sign makes a token with the shared secret, as a school's portal would.
func Sign(config Config, identity Identity, validFor time.Duration) (string, error) {
	if config.Secret == "" {
		return "", errors.New("FIRSTCOME_TOKEN_SECRET is not set; with firstcome dev, source its env file first")
	}
	config, err := config.withDefaults()
	if err != nil {
		return "", err
	}
	claims := jwt.MapClaims{
		"sub": identity.Student, "aud": config.Audience, "exp": time.Now().Add(validFor).Unix(),
	}
	if identity.Email != "" {
		claims["email"] = identity.Email
	}
	if identity.Language != "" {
		claims["locale"] = identity.Language
	}
	claims[config.StudentClaim] = identity.Student
	if len(identity.Groups) > 0 {
		claims[config.GroupsClaim] = identity.Groups
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(config.Secret))
}
