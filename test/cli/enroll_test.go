package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/korean"

	"github.com/firstcome/firstcome/internal/testenv"
)

func TestEnrollAndExportACatalog(t *testing.T) {
	installPrograms(t)
	d := startDev(t, testenv.BuildBinary(t), filepath.Join(t.TempDir(), "dev"))
	d.runScript(`kubectl apply -f - <<END
{"apiVersion": "firstcome.dev/v1alpha1", "kind": "CampaignCatalog", "metadata": {"name": "bulk"}, "spec": {}}
{"apiVersion": "firstcome.dev/v1alpha1", "kind": "CouponCampaign", "metadata": {"name": "bulk-1"}, "spec": {"catalog": "bulk", "capacity": 1}}
END
		kubectl wait --for=condition=Ready couponcampaign/bulk-1`)
	file := testenv.Must(korean.EUCKR.NewEncoder().Bytes([]byte("student,campaign\n김하나,bulk-1\nb,bulk-1\n")))
	require.NoError(t, os.WriteFile(filepath.Join(d.dir, "rows.csv"), file, 0o600))
	const asStaff = "export FIRSTCOME_TOKEN=$(firstcome token me --group firstcome:staff:default)\n"
	const command = asStaff + `firstcome enroll --catalog bulk --file "$0/rows.csv" --encoding euc-kr `

	d.requireFailure(command+"--dry-run", "1 enrolled, 0 already enrolled, 1 refused. This was a dry run")
	output, err := d.tryScript(command + "--reason required")
	exit, _ := errors.AsType[*exec.ExitError](err)
	require.NotNil(t, exit, output)
	assert.Equal(t, 1, exit.ExitCode())
	assert.Regexp(t, `2 +김하나 +bulk-1 +enrolled\n3 +b +bulk-1 +refused \(SoldOut\)`, output)
	assert.JSONEq(t, `{"dryRun": false, "counts": {"enrolled": 1, "already-enrolled": 1, "refused": 0, "not-processed": 0}, "rows": [
		{"line": 2, "student": "김하나", "campaign": "bulk-1", "outcome": "already-enrolled"},
		{"line": 3, "student": "b", "campaign": "bulk-1", "outcome": "enrolled"}]}`,
		d.runScript(command+"--reason required --override capacity --locked -o json"))

	output = d.runScript(asStaff + "firstcome export --catalog $(kubectl get campaigncatalog bulk -o name) -o json")
	assert.Regexp(t, `"campaign":"bulk-1","student":"김하나".*"locked":true`, output)
	d.requireFailure(asStaff+"firstcome export --catalog nothing", "NotFound")
}
