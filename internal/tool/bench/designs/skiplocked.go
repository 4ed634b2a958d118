package designs

import (
	"context"
	"sync/atomic"

	"github.com/firstcome/firstcome/internal/campaign"
)

// skipLocked has a row for each available seat. A request deletes the first unlocked row, so commits overlap and share their
// flushes. The scan starts at the server's latest grant, to skip the dead rows before it.
var skipLocked = Design{
	Name: "skip-locked",
	Pool: 32,
	schema: `
CREATE TABLE seats (number integer, campaign text COLLATE "C", PRIMARY KEY (campaign, number));

CREATE FUNCTION take(c text, s text, new_code text, latest integer) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    o outcome;
    n integer;
BEGIN
    LOOP
        DELETE FROM seats WHERE ctid = (
            SELECT ctid FROM seats
            WHERE campaign = c AND number > latest AND NOT EXISTS (SELECT FROM claims WHERE campaign = c AND student = s)
            ORDER BY number LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING number INTO n;
        EXIT WHEN FOUND;
        -- A seat that is only locked may come back, so it is too early to say sold out.
        o := refusal(c, s);
        IF o.result IS NOT NULL THEN
            RETURN o;
        END IF;
        PERFORM FROM seats WHERE campaign = c ORDER BY number LIMIT 1 FOR UPDATE;
        latest := 0;
    END LOOP;
    INSERT INTO claims VALUES (now(), n, c, s, new_code) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN ('New'::text, n, new_code, now());
    END IF;
    -- Another request of the same student came first.
    INSERT INTO seats VALUES (n, c);
    RETURN refusal(c, s);
END $$;

-- refusal says why the student gets no new seat. Its result is null if there may be one.
CREATE FUNCTION refusal(c text, s text) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    o outcome;
BEGIN
    SELECT CASE WHEN number IS NOT NULL THEN 'Held' WHEN NOT EXISTS (SELECT FROM seats WHERE campaign = c) THEN 'SoldOut' END,
           number, code, claimed_at
    INTO o FROM campaigns LEFT JOIN claims ON campaign = c AND student = s WHERE name = c;
    IF NOT FOUND THEN
        o.result := 'NotFound';
    END IF;
    RETURN o;
END $$;

CREATE FUNCTION sold_out(c text, s text, unused_code text) RETURNS SETOF outcome LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN number IS NULL THEN 'SoldOut' ELSE 'Held' END, number, code, claimed_at
    FROM (SELECT) AS one LEFT JOIN claims ON campaign = c AND student = s
$$;`,
	seedSeats: func(ctx context.Context, s *stores, name string, capacity int) error {
		// Inserting millions of rows exceeds the statement timeout.
		if _, err := s.db.Exec(ctx, "SET statement_timeout = 0"); err != nil {
			return err
		}
		_, err := s.db.Exec(ctx, "INSERT INTO seats SELECT generate_series(1, $2::integer), $1", name, capacity)
		return err
	},
	start: func(_ context.Context, s *stores) claimFunc {
		type progress struct {
			latest    atomic.Int64
			isSoldOut atomic.Bool
		}
		getProgress := newPerCampaignMap(func() *progress { return new(progress) })
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			p := getProgress(name)
			// Seats are never released, so one read suffices after the sellout.
			if p.isSoldOut.Load() {
				return s.callFunction(ctx, "SELECT * FROM sold_out($1, $2, $3)", name, student)
			}
			outcome, err := s.callFunction(ctx, "SELECT * FROM take($1, $2, $3, $4)", name, student, p.latest.Load())
			if outcome.IsNew {
				p.latest.Store(outcome.Claim.Number)
			} else if outcome.Refusal == campaign.SoldOut {
				p.isSoldOut.Store(true)
			}
			return outcome, err
		}
	},
}
