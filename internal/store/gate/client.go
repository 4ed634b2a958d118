package gate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/firstcome/firstcome/internal/store/tlsconfig"
)

func init() { redis.SetLogger(debugLogger{}) }

// debugLogger lowers the logs of go-redis, which reports every failed dial, to debug level. The gate logs an outage once.
type debugLogger struct{}

func (debugLogger) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

// The parsers' own errors quote the URL, and with it the password.
var errInvalidURL = errors.New("FIRSTCOME_REDIS is not usable: write redis://:password@host:6379 (rediss:// for TLS), " +
	"add ?master_name=NAME for Sentinel or ?cluster=true for Cluster, and percent-encode special characters in the password")

// NewClient parses the URL of a single server, a Sentinel (with master_name) or
// a Cluster (with cluster=true). ca_file is the CA certificate of a rediss:// server.
func NewClient(address string) (redis.UniversalClient, error) {
	if address == "" {
		return nil, errors.New("FIRSTCOME_REDIS is not set: give a URL like redis://:password@host:6379")
	}
	parsed, err := url.Parse(address)
	// After an unescaped # in the password, its start would be dialled as the port, and logged.
	if err != nil || parsed.Fragment != "" {
		return nil, errInvalidURL
	}
	// Query would silently drop a Sentinel's data password that is badly encoded.
	query, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, errInvalidURL
	}
	isCluster, caFile := query.Get("cluster") == "true", query.Get("ca_file")
	query.Del("cluster")
	query.Del("ca_file")
	// No retries: callers fall back to the ledger.
	query.Set("max_retries", "-1")
	parsed.RawQuery = query.Encode()
	address = parsed.String()

	rootCAs, err := tlsconfig.ReadRootCAs(caFile, parsed.Scheme == "rediss")
	if err != nil {
		return nil, fmt.Errorf("FIRSTCOME_REDIS is not usable: %w", err)
	}
	configureTLS := func(config *tls.Config, hasManyHosts bool) {
		if config == nil {
			return
		}
		config.RootCAs = rootCAs
		if hasManyHosts {
			config.ServerName = "" // Each node is checked against the name it was dialled by.
		}
	}
	noMaintenanceNotifications := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch {
	case query.Has("master_name"):
		options, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, errInvalidURL
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		configureTLS(options.TLSConfig, true)
		return redis.NewFailoverClient(options), nil
	case isCluster:
		options, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, errInvalidURL
		}
		options.ContextTimeoutEnabled, options.DialerRetries, options.MaintNotificationsConfig = true, 1, noMaintenanceNotifications
		// Managed clusters announce IP addresses, but have a certificate for the name in the URL.
		configureTLS(options.TLSConfig, false)
		return redis.NewClusterClient(options), nil
	default:
		options, err := redis.ParseURL(address)
		if err != nil {
			return nil, errInvalidURL
		}
		options.ContextTimeoutEnabled, options.DialerRetries, options.MaintNotificationsConfig = true, 1, noMaintenanceNotifications
		configureTLS(options.TLSConfig, false)
		return redis.NewClient(options), nil
	}
}
