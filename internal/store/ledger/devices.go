package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// MaxDevices is how many push targets a student keeps.
const MaxDevices = 10

// Device is one of a student's push targets. Its ID is the student's own name for it.
type Device struct {
	Student, ID     string
	Token, Language string
}

// PutDevice registers d. It removes d.Token from any other student or device, and
// evicts the oldest registration if the student would have more than MaxDevices.
func (l *Ledger) PutDevice(ctx context.Context, d Device) error {
	batch := &pgx.Batch{}
	batch.Queue(durableSettings)
	// Without the lock, concurrent registrations would each count too few devices.
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('firstcome.devices'), hashtext($1))`, d.Student)
	batch.Queue(`DELETE FROM firstcome.devices WHERE student = $1 AND (id = $2 OR id IN (
		SELECT id FROM firstcome.devices WHERE student = $1 AND id <> $2 AND token <> $3 ORDER BY registered_at DESC OFFSET $4))`,
		d.Student, d.ID, d.Token, MaxDevices-1)
	batch.Queue(`INSERT INTO firstcome.devices (student, id, token, language, registered_at) VALUES ($1, $2, $3, $4, clock_timestamp())
		ON CONFLICT (token) DO UPDATE
		SET student = excluded.student, id = excluded.id, language = excluded.language, registered_at = excluded.registered_at`,
		d.Student, d.ID, d.Token, d.Language)
	return wrapError(l.sendBatch(ctx, batch), "registering a device")
}

// DeleteDevice removes a student's device, if there is one.
func (l *Ledger) DeleteDevice(ctx context.Context, student, id string) error {
	batch := &pgx.Batch{}
	batch.Queue(durableSettings)
	batch.Queue(`DELETE FROM firstcome.devices WHERE student = $1 AND id = $2`, student, id)
	return wrapError(l.sendBatch(ctx, batch), "deleting a device")
}

// DeleteDeviceByToken removes a token that the push service rejects. A device that has registered a new token is kept.
func (l *Ledger) DeleteDeviceByToken(ctx context.Context, token string) error {
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM firstcome.devices WHERE token = $1`, token)
	return wrapError(l.sendBatch(ctx, batch), "deleting a device by its token")
}
