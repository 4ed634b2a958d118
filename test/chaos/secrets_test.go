package chaos

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/firstcome/firstcome/internal/testenv"
)

const codeLength = 12

var codePattern = regexp.MustCompile(fmt.Sprintf(`[0-9A-Z]{%d,}`, codeLength))

// secrets are those that differ from run to run.
type secrets struct {
	postgresPassword, redisPassword string
	codes                           map[string]bool
}

// checkSecrets searches the roles' logs and Kubernetes Events from all rounds.
func (s *system) checkSecrets(t *testing.T) {
	var events eventsv1.EventList
	require.NoError(t, s.cluster.List(t.Context(), &events))
	require.NotEmpty(t, events.Items)
	assert.Empty(t, secrets{s.postgres.Password(), s.redis.Password(), s.codes}.findLeaks(events.Items, s.logs))
}

// findLeaks returns the lines that show a secret. logs has each file's process, by path.
func (s secrets) findLeaks(events []eventsv1.Event, logs map[string]string) (problems []string) {
	scanText := func(source, text string) {
		if text == "" {
			problems = append(problems, source+" is empty, so searching it shows nothing")
		}
		for line := range strings.Lines(text) {
			if s.containsSecret(line) {
				problems = append(problems, source+" shows a secret: "+line)
			}
		}
	}
	for _, event := range events {
		scanText("an Event", fmt.Sprintf("%+v", event))
	}
	for path, name := range logs {
		scanText(name+"'s log", string(testenv.Must(os.ReadFile(path))))
	}
	return problems[:min(len(problems), maxProblems)]
}

// Every token starts with the same header.
var tokenPrefix = testenv.SignToken("anyone")[:20]

func (s secrets) containsSecret(line string) bool {
	for _, secret := range []string{
		testenv.Auth.Secret, tokenPrefix, s.postgresPassword, s.redisPassword,
		strings.TrimPrefix(testenv.WebhookSecret, "whsec_"), webhookPath, "postgres://", "redis://", "kafka://",
	} {
		if strings.Contains(line, secret) {
			return true
		}
	}
	// A code may follow other capitals and digits, as it does in an escaped path.
	for _, token := range codePattern.FindAllString(line, -1) {
		for ; len(token) >= codeLength; token = token[1:] {
			if s.codes[token[:codeLength]] {
				return true
			}
		}
	}
	return false
}
