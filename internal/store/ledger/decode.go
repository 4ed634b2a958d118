package ledger

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// entryColumns is the select list for scanEntry. The row of firstcome.events must have the alias e.
const entryColumns = `e.campaign_id, coalesce((SELECT namespace || '/' || name FROM firstcome.campaigns WHERE id = e.campaign_id), ''),
	e.previous_id, e.seq, e.position_id, e.at, e.events`

// scanEntry scans entryColumns. JSON that cannot be decoded does not fail the query:
// it is logged, and the entry is returned with DecodeError set and without events.
func scanEntry(row pgx.Row) (campaignID int64, entry *campaign.LogEntry, err error) {
	var campaignName string
	var encoded []byte
	entry = &campaign.LogEntry{}
	if err := row.Scan(&campaignID, &campaignName, &entry.PreviousID, &entry.Revision.Seq, &entry.Revision.ID, &entry.Time, &encoded); err != nil {
		return 0, nil, fmt.Errorf("scanning an event row: %w", err)
	}
	entry.Events, entry.DecodeError = decodeEvents(encoded)
	if entry.DecodeError != nil && decodeLogLimiter.allowRow(rowKey{"events", campaignID, entry.Revision.Seq}) {
		slog.Error("an event row cannot be decoded", "campaign", campaignName, "seq", entry.Revision.Seq, "error", entry.DecodeError)
	}
	return campaignID, entry, nil
}

// decodeEvents also rejects well-formed JSON that lacks a field which readers depend on.
func decodeEvents(encoded []byte) (events []campaign.Event, err error) {
	if err := json.Unmarshal(encoded, &events); err != nil {
		return nil, err
	}
	if len(events) == 0 {
		return nil, errors.New("the row has no events")
	}
	for i := range events {
		switch event := &events[i]; {
		case event.Type == "":
			return nil, fmt.Errorf("the event at index %d has no kind", i)
		case event.Type == campaign.EventConfigured && event.Spec == nil:
			return nil, fmt.Errorf("the configured event at index %d has no spec", i)
		}
	}
	return events, nil
}

// decodeNotification decodes the notice column of an outbox row.
func decodeNotification(encoded []byte) (notification Notification, err error) {
	if err := json.Unmarshal(encoded, &notification); err != nil {
		return Notification{}, err
	}
	if notification.ID == "" || notification.Type == "" {
		return Notification{}, errors.New("the notification has no id or no kind")
	}
	return notification, nil
}

const (
	rowLogInterval = time.Minute
	maxLoggedRows  = 100
)

// rowKey identifies an event row by its seq, or an outbox row by its serial.
type rowKey struct {
	table              string
	campaignID, number int64
}

// rowLogLimiter allows one log line for each row, and maxLoggedRows in total, in each rowLogInterval.
type rowLogLimiter struct {
	mu            sync.Mutex
	intervalStart time.Time
	logged        map[rowKey]bool
}

var decodeLogLimiter rowLogLimiter

func (r *rowLogLimiter) allowRow(key rowKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.intervalStart) >= rowLogInterval {
		r.intervalStart, r.logged = time.Now(), map[rowKey]bool{}
	}
	if r.logged[key] || len(r.logged) >= maxLoggedRows {
		return false
	}
	r.logged[key] = true
	return true
}
