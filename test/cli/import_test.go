package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestImportSections(t *testing.T) {
	programs, err := localstack.Install(t.Context(), localstack.Kubernetes, os.Stderr)
	require.NoError(t, err)
	directory := t.TempDir()
	cluster, err := kube.Start(kube.Options{Bin: programs, Dir: filepath.Join(directory, "kube"), CRDs: [][]byte{config.CRD}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	writeFile := func(name, content string) {
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
	}
	writeFile("kubeconfig", string(cluster.Kubeconfig()))
	path := strings.Join([]string{filepath.Dir(testenv.BuildBinary(t)), programs, os.Getenv("PATH")}, ":")
	runScript := func(script string, shouldSucceed bool) string {
		t.Helper()
		shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
		shell.Dir, shell.Env = directory, []string{"PATH=" + path, "KUBECONFIG=kubeconfig", "HOME=" + directory}
		output, err := shell.CombinedOutput()
		require.Equal(t, shouldSucceed, err == nil, string(output))
		return string(output)
	}
	const (
		importFile    = "firstcome import sections term.csv --catalog term --year 2027"
		listCampaigns = "kubectl get couponcampaigns -o name"
		header        = "id,capacity,credits,instructor,meetings,dates\n"
	)
	writeFile("term.csv", header+"a,30,1.5,,MW 9:00-10:15,03/02-06/18\nb,0,3,Kim,F 14:00-15:00,\nc,5,,,TBA,\n")

	assert.Contains(t, runScript(importFile+" --apply", false), "there is no CampaignCatalog default/term")
	assert.Contains(t, runScript(importFile+" --dry-run", true), "added      term.c\nDry run: 3 added")
	runScript(importFile+" | kubectl apply --dry-run=server -f -", true)
	assert.Empty(t, runScript(listCampaigns, true))

	runScript(`echo '{"apiVersion": "firstcome.dev/v1alpha1", "kind": "CampaignCatalog", "metadata": {"name": "term"}, "spec": {}}' | kubectl apply -f -`, true)
	assert.Contains(t, runScript(importFile+" --apply --waitlist 7", true), "3 added, 0 changed")
	assert.Contains(t, runScript(importFile+" --apply", true), "0 added, 0 changed, 3 unchanged")

	// Staff edits survive an import, and an emptied cell clears only what an import set.
	runScript(`kubectl patch couponcampaign term.a --type merge -p '{"spec": {"paused": true, "title": "Art", "pools": [{"name": "p", "groups": ["g"], "reserved": 20}], "section": {"instructor": "Lee"}}}'`, true)
	writeFile("term.csv", header+"a,40,1.5,,MW 9:00-10:15,03/02-06/18\nb,0,3,,TBA,\nd,5,,,,\n")
	output := runScript(importFile+" --dry-run", true)
	assert.Contains(t, output, "changed    term.a: capacity 30 -> 40\n")
	assert.Contains(t, output, "left over  term.c\n")
	assert.Contains(t, runScript(importFile+" --apply", true), "1 added, 2 changed, 0 unchanged, 1 left over")
	assert.Equal(t, `40 true Art 20 7 Lee`, runScript(
		`kubectl get couponcampaign term.a -o jsonpath='{.spec.capacity} {.spec.paused} {.spec.title} {.spec.pools[0].reserved} {.spec.waitlist.size} {.spec.section.instructor}'`, true))
	assert.JSONEq(t, `{"credits": 3}`, runScript(`kubectl get couponcampaign term.b -o jsonpath='{.spec.section}'`, true))

	runScript(`echo '{"apiVersion": "firstcome.dev/v1alpha1", "kind": "CouponCampaign", "metadata": {"name": "term.other"}, "spec": {"capacity": 1}}' | kubectl apply -f -`, true)
	before := runScript(listCampaigns, true)
	for row, expected := range map[string]string{
		"other,5": "term.other exists and belongs to no catalog", "a,10": "reserve no more seats", "f,many": `line 3, column "capacity": "many"`,
	} {
		writeFile("term.csv", header+"e,5\n"+row)
		assert.Contains(t, runScript(importFile+" --apply", false), expected)
	}
	assert.Equal(t, before, runScript(listCampaigns, true))
}
