package upgrade

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/testenv"
)

// curlPrelude makes curl print its status on standard error, replaces `firstcome token` with
// tokens from the environment, and sets the variables as the released docs/rules.md does.
const curlPrelude = `
curl() { command curl --disable --silent --noproxy '*' --write-out '%{stderr}%{http_code}' "$@"; }
firstcome() {
	case "$*" in
	"token 20270001") echo "$TOKEN" ;;
	"token 20270001 --email kim@example.edu --locale ko") echo "$EMAIL_TOKEN" ;;
	"token till-1 --group firstcome:redeem:default") echo "$TILL_TOKEN" ;;
	"token registrar --group firstcome:staff:default") echo "$STAFF_TOKEN" ;;
	esac
}
till="Authorization: Bearer $(firstcome token till-1 --group firstcome:redeem:default)"
coupon=$FIRSTCOME_URL/v1/coupons/default/$CODE
staff="Authorization: Bearer $(firstcome token registrar --group firstcome:staff:default)"
claims=$FIRSTCOME_URL/v1/campaigns/default/ai-lecture/claims
`

// testCurlLines runs the curl lines of the released documentation against the released samples. Only placeholders are replaced.
func (i *installation) testCurlLines(t *testing.T) {
	directory := t.TempDir()
	environment := append(os.Environ(), "FIRSTCOME_URL="+i.client.URL)
	for variable, caller := range map[string]Caller{
		"TOKEN": {ID: "20270001"}, "EMAIL_TOKEN": {ID: "20270001", Email: "kim@example.edu", Locale: "ko"}, "TILL_TOKEN": Till, "STAFF_TOKEN": Registrar,
	} {
		environment = append(environment, variable+"="+testenv.Must(caller.SignToken(i.client.Secret)))
	}
	runCurl := func(expectedStatus int, line string) []byte {
		t.Helper()
		var stderr bytes.Buffer
		shell := exec.CommandContext(t.Context(), "sh", "-c", curlPrelude+line)
		shell.Dir, shell.Env, shell.Stderr = directory, environment, &stderr
		body, err := shell.Output()
		require.NoError(t, err, "%s: %s", line, &stderr)
		require.Equal(t, strconv.Itoa(expectedStatus), stderr.String(), "%s: %s", line, body)
		return body
	}
	waitUntil(t, func(c *assert.CollectT) {
		i.send(c, http.StatusOK, Request{Caller: Registrar, Method: http.MethodGet, Path: CampaignPath("coffee-coupons")})
	})

	// README.md, the chart's NOTES.txt and docs/notifications.md
	runCurl(http.StatusCreated, `curl -X PUT -H "Authorization: Bearer $(firstcome token 20270001)" $FIRSTCOME_URL/v1/campaigns/default/ai-lecture/claim`)
	runCurl(http.StatusOK, `curl -X PUT -H "Authorization: Bearer $TOKEN" $FIRSTCOME_URL/v1/campaigns/default/ai-lecture/claim`)
	code := decodeJSON[Claim](t, runCurl(http.StatusCreated, `curl -X PUT -H "Authorization: Bearer $(firstcome token 20270001 --email kim@example.edu --locale ko)" \
  $FIRSTCOME_URL/v1/campaigns/default/coffee-coupons/claim`)).Code

	// docs/rules.md, Coupons. It writes the code as cafe-7k3m-9qxd-2vha.
	code = strings.ToLower(strings.ReplaceAll(code, "-", ""))
	environment = append(environment, "CODE="+strings.Join([]string{code[:4], code[4:8], code[8:12], code[12:]}, "-"))
	type coupon struct{ Status, Redemption string }
	assert.Equal(t, "Valid", decodeJSON[coupon](t, runCurl(http.StatusOK, `curl -H "$till" $coupon`)).Status)
	redeemed := decodeJSON[coupon](t, runCurl(http.StatusCreated, `curl -H "$till" -X PUT -H "Idempotency-Key: receipt-42" $coupon/redemption`))
	runCurl(http.StatusNoContent, `curl -H "$till" -X DELETE "$coupon/redemption?id=`+redeemed.Redemption+`"`)

	// docs/rules.md, Staff. The student already holds the seat.
	runCurl(http.StatusOK, `curl -H "$staff" -X PUT -d '{"reason": "approved by the dean"}' $claims/20270001`)
	runCurl(http.StatusNoContent, `curl -H "$staff" -X DELETE -d '{"reason": "left the school"}' $claims/20270001`)
	runCurl(http.StatusOK, `curl -H "$staff" $claims/20270001`)

	// docs/rules.md, Export
	runCurl(http.StatusOK, `curl -fH "$staff" $claims -o claims.csv`)
	runCurl(http.StatusOK, `curl -fH "$staff" -H "Accept: application/jsonl" $claims -o claims.jsonl`)
	assert.Contains(t, string(testenv.Must(os.ReadFile(filepath.Join(directory, "claims.csv")))),
		"ticket,student,state,number,code,claimedAt,position,reason,redeemedAt,pool,drawn")
	assert.Equal(t, "removed", decodeJSON[Claim](t, testenv.Must(os.ReadFile(filepath.Join(directory, "claims.jsonl")))).State)
}
