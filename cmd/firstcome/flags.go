package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/tool/apiclient"
)

// readEnvironment fills each flag that was not given from its variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "FIRSTCOME_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed {
			if setErr := flags.Set(flag.Name, value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
			}
		}
	})
	return err
}

// normalizeFlags adds a missing scheme to --url, and removes kubectl's resource prefix from --catalog.
func normalizeFlags(flags *pflag.FlagSet) error {
	if flag := flags.Lookup("catalog"); flag != nil {
		if err := flag.Value.Set(catalogPrefix.ReplaceAllString(flag.Value.String(), "")); err != nil {
			return err
		}
	}
	flag := flags.Lookup("url")
	if flag == nil || flag.Value.String() == "" {
		return nil
	}
	address, err := apiclient.NormalizeURL(flag.Value.String())
	if err != nil {
		return err
	}
	return flag.Value.Set(address)
}

func addStoreFlags(flags *pflag.FlagSet, urls *store.URLs) {
	flags.StringVar(&urls.Postgres, "postgres", "", "`URL` of PostgreSQL")
	flags.StringVar(&urls.Redis, "redis", "", "`URL` of Redis or Valkey")
	flags.StringVar(&urls.Kafka, "kafka", "", "`URL` of Kafka, for Queued campaigns")
}

func addMonitoringFlags(flags *pflag.FlagSet, monitoring *monitoring.Config, address string) {
	flags.StringVar(&monitoring.Listen, "metrics-listen", address, "`address` for /metrics, /healthz and /readyz")
	flags.BoolVar(&monitoring.Profiling, "pprof", false, "serve /debug/pprof/ on the metrics address")
}

func addTokenFlags(flags *pflag.FlagSet, config *auth.Config) {
	flags.StringVar(&config.Secret, "token-secret", "", "the `secret`, of 32 bytes or more, that the portal signs HS256 tokens with")
	flags.StringVar(&config.Audience, "audience", auth.DefaultAudience, "the aud that tokens must have")
	flags.StringVar(&config.StudentClaim, "student-claim", "", "the `claim` that names the student (default sub; required with OIDC)")
	flags.StringVar(&config.GroupsClaim, "groups-claim", "groups", "the `claim` that lists the student's groups")
}
