package bench

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
)

// Machine describes where the client, the server and the stores all ran.
type Machine struct {
	System string `json:"system"`
	// CPU and MemoryBytes are known on Linux only.
	CPU              string            `json:"cpu,omitempty"`
	Cores            int               `json:"cores"`
	MemoryBytes      int64             `json:"memoryBytes,omitempty"`
	Go               string            `json:"go"`
	Postgres         string            `json:"postgres"`
	PostgresSettings map[string]string `json:"postgresSettings"`
	Redis            string            `json:"redis"`
}

func describeMachine(ctx context.Context, s *stack) (Machine, error) {
	m := Machine{
		System: runtime.GOOS + "/" + runtime.GOARCH, CPU: readProcField("/proc/cpuinfo", "model name"), Cores: runtime.NumCPU(),
		MemoryBytes: readProcBytes("/proc/meminfo", "MemTotal"), Go: runtime.Version(), PostgresSettings: postgresSettings,
	}
	err := withPostgres(ctx, s.postgres.URL(), func(conn *pgx.Conn) error {
		m.Postgres = conn.PgConn().ParameterStatus("server_version")
		return nil
	})
	if err != nil {
		return m, fmt.Errorf("read the PostgreSQL version: %w", err)
	}
	err = withRedis(s.redis.URL(), func(client redis.UniversalClient) error {
		info, err := client.Info(ctx, "server").Result()
		m.Redis = parseField(info, "redis_version")
		return err
	})
	if err != nil {
		return m, fmt.Errorf("read the Redis version: %w", err)
	}
	return m, nil
}

func (m Machine) String() string {
	cores := fmt.Sprintf("%d cores", m.Cores)
	if m.CPU != "" {
		cores += " of " + m.CPU
	}
	return fmt.Sprintf("%s, %s, PostgreSQL %s, Redis %s", cores, m.System, m.Postgres, m.Redis)
}

// parseField returns the value of the line "name: value" in text.
func parseField(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func readProcField(file, name string) string {
	content, _ := os.ReadFile(file) // Without /proc, the field is unknown.
	return parseField(string(content), name)
}

func readProcBytes(file, name string) int64 {
	var kibibytes int64
	_, _ = fmt.Sscanf(readProcField(file, name), "%d kB", &kibibytes)
	return kibibytes << 10
}
