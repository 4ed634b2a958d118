package ledger

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// sendBatch runs batch as one transaction, limited by BatchTimeout.
func (l *Ledger) sendBatch(ctx context.Context, batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, BatchTimeout)
	defer cancel()
	err := l.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return sendDurably(ctx, conn.Conn(), batch) })
	l.dropDeadConnections(err)
	return err
}

const unreplicatedKey = "unreplicated"

var errUnreplicated = errors.New("the commit's wait for the standby was cancelled")

// sendDurably sends a batch that commits, and fails if the commit's wait for the standby was cancelled.
// PostgreSQL reports that as a success with a warning, but a failover could lose the commit.
func sendDurably(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch) error {
	customData := conn.PgConn().CustomData()
	delete(customData, unreplicatedKey)
	err := conn.SendBatch(ctx, batch).Close()
	if err == nil && customData[unreplicatedKey] != nil {
		return errUnreplicated
	}
	return err
}

func recordUnreplicated(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" {
		conn.CustomData()[unreplicatedKey] = true
	}
}

// dropDeadConnections resets the pool if err shows that the server stopped or
// became a standby. Otherwise each old connection would fail one more batch.
func (l *Ledger) dropDeadConnections(err error) {
	const readOnly, shutdown, crash = "25006", "57P01", "57P02"
	state := getSQLState(err)
	_, isNetworkError := errors.AsType[*net.OpError](err)
	isDisconnected := (isNetworkError || errors.Is(err, io.ErrUnexpectedEOF)) && !pgconn.Timeout(err)
	if isDisconnected || state == readOnly || state == shutdown || state == crash {
		l.pool.Reset()
	}
}
