-- campaigns is altered first, because every transaction locks it before claims.
ALTER TABLE firstcome.campaigns ADD has_aliases boolean NOT NULL DEFAULT false;

-- A campaign closes when its coupons expire.
UPDATE firstcome.campaigns SET due_at = least(due_at, (spec->'coupon'->>'validUntil')::timestamptz)
WHERE state->>'stage' = 'open' AND spec->'coupon'->>'validUntil' IS NOT NULL;

-- With all_groups, kind holds all of the student's groups, which can be too long to index.
DROP INDEX firstcome.claims_waiting_by_kind;
ALTER TABLE firstcome.claims
    ADD all_groups boolean NOT NULL DEFAULT false,
    ADD cancelled_at timestamptz,
    ADD reclaims_reset_at timestamptz;

-- Waiters whom staff enroll from now on sort from -2^40 upward. The stored ones
-- move below that by a whole number of blocks, and so keep their order.
UPDATE firstcome.claims SET place = place - (1::bigint << 41) WHERE state = 'waitlisted' AND place < 0;
UPDATE firstcome.waitlist_blocks SET block = block - (1::bigint << (41 - bits::integer)) WHERE block < 0;

-- An idempotency key belongs to its caller, whom the event log names.
UPDATE firstcome.claims k SET redemptions = (
    SELECT jsonb_agg(redemption || jsonb_strip_nulls(jsonb_build_object('by', (
        SELECT substr(event->>'actor', length('staff:') + 1)
        FROM firstcome.events e, json_array_elements(CASE WHEN json_typeof(e.events) = 'array' THEN e.events END) event
        WHERE e.campaign_id = k.campaign_id AND e.seq = ANY(k.seqs)
            AND event->>'kind' = 'redeemed' AND event->>'redemption' = redemption->>'id'
        LIMIT 1))) ORDER BY n)
    FROM jsonb_array_elements(k.redemptions::jsonb) WITH ORDINALITY AS r (redemption, n))::json
WHERE redemptions IS NOT NULL;

-- The ids under which claims are stored, where those are not normalized. The claims
-- and the event log keep such an id, since a draw's order depends on its bytes.
CREATE TABLE firstcome.student_aliases (
    campaign_id bigint NOT NULL,
    student     text COLLATE "C" NOT NULL,
    stored_as   text COLLATE "C" NOT NULL,
    CONSTRAINT student_aliases_key PRIMARY KEY (campaign_id, student, stored_as)
);
