package issuer_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestStreamsContinuePastAnUndecodableEventRow(t *testing.T) {
	logs, stack := testenv.RecordLogs(t), testenv.New(t)
	seminar := campaign.Key{Namespace: "default", Name: "seminar"}
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	stack.Configure(t, seminar, campaign.Spec{Capacity: 1})
	i := stack.StartIssuer(t)
	lectureStream, seminarStream := openStream(t, i, lecture, "a"), openStream(t, i, seminar, "b")
	testenv.Must(stack.SQL.Exec(t.Context(), `
		CREATE FUNCTION corrupt_events() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.events = ''[1]''; RETURN NEW; END';
		CREATE TRIGGER corrupt_events BEFORE INSERT ON firstcome.events
			FOR EACH ROW WHEN (NEW.seq = 2 AND NEW.events::text LIKE '%"student":"a"%') EXECUTE FUNCTION corrupt_events()`))

	i.SendClaimRequest(http.MethodPut, lecture, "a")
	lectureStream.waitForClaim(t, campaign.Granted, 0)
	i.SendClaimRequest(http.MethodPut, seminar, "b")
	seminarStream.waitForClaim(t, campaign.Granted, 0)
	i.SendClaimRequest(http.MethodDelete, lecture, "a")
	lectureStream.waitForClaim(t, campaign.Cancelled, 0)
	assert.Equal(t, 1, strings.Count(logs.String(), `msg="an event row cannot be decoded" campaign=default/lecture seq=2`))
}

func TestAFailedEventLogQueryForStreamsIsLoggedAndRetried(t *testing.T) {
	logs, stack := testenv.RecordLogs(t), testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	i := stack.StartIssuer(t)
	stream := openStream(t, i, lecture, "a")
	// Inserts into the view succeed, and reads fail with a division by zero.
	testenv.Must(stack.SQL.Exec(t.Context(), `ALTER TABLE firstcome.events RENAME TO stored_events;
		CREATE VIEW firstcome.events AS SELECT * FROM firstcome.stored_events WHERE 1 / (seq - seq) = 0`))
	i.SendClaimRequest(http.MethodPut, lecture, "a")
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Contains(c, logs.String(), "reading the event log for streams failed")
	})

	testenv.Must(stack.SQL.Exec(t.Context(), `CREATE OR REPLACE VIEW firstcome.events AS SELECT * FROM firstcome.stored_events`))
	stream.waitForClaim(t, campaign.Granted, 0)
}
