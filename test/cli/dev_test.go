// Package cli tests the firstcome binary as its users run it.
package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/testenv"
)

// dev is a running firstcome dev.
type dev struct {
	*testing.T
	*localstack.Process
	dir, log string
}

func startDev(t *testing.T, binary, dir string, args ...string) *dev {
	t.Helper()
	d := &dev{T: t, dir: dir, log: filepath.Join(t.TempDir(), "dev.log")}
	var err error
	d.Process, err = localstack.Start(localstack.Command{
		Path: binary, Args: append([]string{"dev", "--dir", dir, "--listen", "127.0.0.1:0"}, args...), Log: d.log, StopSignal: syscall.SIGINT,
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = d.Stop() })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Contains(c, d.readLog(), "Ctrl-C stops everything") })
	return d
}

func (d *dev) readLog() string {
	output, _ := os.ReadFile(d.log)
	return string(output)
}

// tryScript runs a script in a shell that has sourced the env file.
func (d *dev) tryScript(script string) (string, error) {
	shell := exec.CommandContext(d.Context(), "sh", "-ec", `. "$0/env"`+"\n"+script, d.dir)
	shell.Env = append(os.Environ(), "KUBECACHEDIR="+filepath.Join(d.dir, "kubectl-cache"))
	output, err := shell.CombinedOutput()
	return string(output), err
}

func (d *dev) runScript(script string) string {
	d.Helper()
	output, err := d.tryScript(script)
	require.NoError(d, err, output)
	return output
}

func installPrograms(t *testing.T) {
	t.Helper()
	for _, programs := range []localstack.Package{localstack.Stores, localstack.Kubernetes} {
		_, err := localstack.Install(t.Context(), programs, os.Stderr)
		require.NoError(t, err)
	}
}

func TestDevServesClaimsAndPersistsData(t *testing.T) {
	installPrograms(t)
	binary, home := testenv.BuildBinary(t), t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	dir := filepath.Join(home, "it's a directory")
	d := startDev(t, binary, dir)

	assert.NotContains(t, d.runScript("kubectl apply -f ../../config/samples"), "Warning")
	printedCommands := regexp.MustCompile(`(?m)^  (\.|curl|kubectl) .*$`).FindAllString(d.readLog(), -1)
	output := d.runScript(strings.Join(printedCommands, "\n"))
	claim := regexp.MustCompile(`\{"student":"20270001","state":"granted".*\}`).FindString(output)
	require.NotEmpty(t, claim, output)
	assert.Regexp(t, `NAME +PHASE +CAPACITY +ISSUED +OPENS +CLOSES`, output)
	d.runScript("kubectl wait --for=condition=Reconciled couponcampaign/ai-lecture")
	assert.Regexp(t, `ai-lecture +Closed +100 +1 `, d.runScript("kubectl get couponcampaigns"))
	assert.Regexp(t, `sample-term +Open `, output)
	assert.Equal(t, "3\n", d.runScript(`psql -At "$FIRSTCOME_POSTGRES" -c 'SELECT count(*) FROM firstcome.claims'`))
	assert.Equal(t, "100\n", d.runScript(`redis-cli --no-auth-warning -u "$FIRSTCOME_REDIS" hget 'firstcome:{default/ai-lecture}:capacity' capacity`))

	assert.Regexp(t, "/clients:/mine\n$", d.runScript(`PATH=/mine; . "$0/env"; echo "$PATH"`))

	second, err := d.tryScript(`firstcome dev --dir "$0" --listen 127.0.0.1:0`)
	require.Error(t, err)
	assert.Contains(t, second, "another firstcome dev is running")

	// A directory of a release without catalogs has neither the sample term nor its marker.
	d.runScript(`kubectl delete -f ../../config/samples/sample-term.yaml && rm "$0/sample-term-applied"`)

	childPIDs := strings.Fields(d.runScript(`ps -A -o pid= -o ppid= | awk -v dev=` + strconv.Itoa(d.Pid()) + ` '$2 == dev {print $1}'`))
	assert.Len(t, childPIDs, 5)
	require.NoError(t, d.Stop())
	require.NoError(t, d.Wait(), d.readLog())
	for _, server := range childPIDs {
		assert.Error(t, exec.CommandContext(t.Context(), "ps", "-p", server).Run(), "process %s is still running", server)
	}
	assert.NoFileExists(t, filepath.Join(dir, "env"))

	d = startDev(t, binary, dir, "--kafka")
	assert.Contains(t, d.runScript(printedCommands[1]), claim)
	assert.Regexp(t, `ai-lecture +Closed +100 +1 `, d.runScript("kubectl get couponcampaigns"))

	assert.Equal(t, 12, strings.Count(d.runScript("kubectl get couponcampaigns --field-selector spec.catalog=sample-term"), " Open "))

	d.runScript(`kubectl patch couponcampaign coffee-coupons --type merge -p '{"spec":{"mode":"Queued"}}'`)
	d.runScript(`kubectl wait --for=jsonpath='{.status.observedGeneration}'=2 couponcampaign/coffee-coupons`)
	coffee := strings.Replace(printedCommands[1], "ai-lecture", "coffee-coupons", 1)
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Contains(c, d.runScript(coffee), `"state":"pending"`) })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Contains(c, d.runScript(coffee), `"state":"granted"`) })
	assert.Contains(t, d.runScript("firstcome verify coffee-coupons"), "1 of 1000 seats issued")
	d.runScript(`psql "$FIRSTCOME_POSTGRES" -c "UPDATE firstcome.campaigns SET issued = 2 WHERE name = 'coffee-coupons'"`)
	output, err = d.tryScript("firstcome verify default/coffee-coupons -o json")
	require.Error(t, err)
	assert.Contains(t, output, "1 leaked")
}
