package designs

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
)

// assignNumberScript returns the seat number of student ARGV[1] in the hash KEYS[1], and assigns one if there is none. It returns 0 if
// the campaign is sold out, and -1 if it does not exist.
var assignNumberScript = redis.NewScript(`
local counter, student = KEYS[1], 's:' .. ARGV[1]
local held, issued, capacity = unpack(redis.call('HMGET', counter, student, 'issued', 'capacity'))
if held then return tonumber(held) end
if not capacity then return -1 end
local number = issued + 1
if number > tonumber(capacity) then return 0 end
redis.call('HSET', counter, 'issued', number, student, number)
return number`)

// redisDB lets a counter in Redis decide, so a refusal never reaches PostgreSQL.
// Each winner then writes a claim and updates the campaign's row. A repeat makes
// the same call, which repairs a failed write.
var redisDB = Design{
	Name: "redis-db",
	Pool: 4,
	schema: `
CREATE FUNCTION write_claim(c text, s text, new_code text, n integer) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    o outcome;
BEGIN
    INSERT INTO claims VALUES (now(), n, c, s, new_code) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        SELECT 'Held', number, code, claimed_at INTO o FROM claims WHERE campaign = c AND student = s;
        RETURN o;
    END IF;
    -- Last, so that the row is locked for little more than the commit.
    UPDATE campaigns SET issued = issued + 1 WHERE name = c;
    RETURN ('New'::text, n, new_code, now());
END $$;`,
	seedSeats: func(ctx context.Context, s *stores, name string, capacity int) error {
		return s.redis.HSet(ctx, "counter:"+name, "capacity", capacity, "issued", 0).Err()
	},
	start: func(_ context.Context, s *stores) claimFunc {
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			number, err := assignNumberScript.Run(ctx, s.redis, []string{"counter:" + name}, student).Int()
			switch {
			case err != nil:
				return campaign.Outcome{}, err
			case number < 0:
				return campaign.Outcome{Refusal: campaign.NotFound}, nil
			case number == 0:
				return campaign.Outcome{Refusal: campaign.SoldOut}, nil
			default:
				return s.callFunction(ctx, "SELECT * FROM write_claim($1, $2, $3, $4)", name, student, number)
			}
		}
	},
}
