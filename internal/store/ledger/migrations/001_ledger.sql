-- There are no foreign keys: each would take a share lock on the campaign's
-- row for every claim. All writes happen under that row's lock instead.

CREATE TABLE firstcome.settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE firstcome.campaigns (
    namespace    text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    id           bigint NOT NULL,
    seq          bigint NOT NULL,
    position_id  bigint NOT NULL,
    spec_version bigint NOT NULL,
    source       text NOT NULL,
    spec         json NOT NULL,
    state        json NOT NULL,
    capacity     integer NOT NULL,
    issued       integer NOT NULL CONSTRAINT campaigns_issued_not_negative CHECK (issued >= 0),
    due_at       timestamptz,
    CONSTRAINT campaigns_key PRIMARY KEY (namespace, name),
    CONSTRAINT campaigns_id UNIQUE (id)
) WITH (fillfactor = 30); -- Room for each batch's new version on the same page.

CREATE INDEX campaigns_due ON firstcome.campaigns (due_at) WHERE due_at IS NOT NULL;

-- A CHECK could not tell a grant past capacity from capacity lowered under issued.
CREATE FUNCTION firstcome.refuse_oversell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING
        CONSTRAINT = 'campaigns_never_oversold',
        MESSAGE = format('campaign %s/%s cannot issue %s of %s seats', NEW.namespace, NEW.name, NEW.issued, NEW.capacity);
END $$;

CREATE TRIGGER campaigns_never_oversold AFTER UPDATE ON firstcome.campaigns
    FOR EACH ROW WHEN (NEW.issued > OLD.issued AND NEW.issued > NEW.capacity)
    EXECUTE FUNCTION firstcome.refuse_oversell();

-- A student's newest claim has replaced_by = 0. Only that one may be live, so
-- the primary key also allows just one live claim for each student.
CREATE TABLE firstcome.claims (
    campaign_id bigint NOT NULL,
    replaced_by bigint NOT NULL,
    ticket      bigint NOT NULL,
    number      bigint NOT NULL,
    -- The order among the waiters, or among a draw's entrants.
    place       bigint NOT NULL DEFAULT 0,
    claimed_at  timestamptz NOT NULL,
    drawn       boolean NOT NULL DEFAULT false,
    student     text COLLATE "C" NOT NULL,
    state       text NOT NULL,
    code        text COLLATE "C",
    reason      text,
    -- The student's groups that pools name, and the pool whose reserved seat this is.
    kind        text COLLATE "C" NOT NULL DEFAULT '',
    pool        text,
    redemptions json,
    -- The rows of the event log that changed this claim.
    seqs        bigint[] NOT NULL,
    CONSTRAINT claims_one_per_student PRIMARY KEY (campaign_id, student, replaced_by),
    CONSTRAINT claims_only_newest_is_live CHECK (replaced_by = 0 OR state NOT IN ('granted', 'waitlisted', 'entered'))
);

CREATE UNIQUE INDEX claims_code ON firstcome.claims (code) WHERE code IS NOT NULL;

CREATE INDEX claims_waiting ON firstcome.claims (campaign_id, place) WHERE state = 'waitlisted';
CREATE INDEX claims_waiting_by_kind ON firstcome.claims (campaign_id, kind, place) WHERE state = 'waitlisted';
CREATE INDEX claims_entered ON firstcome.claims (campaign_id, place, student) WHERE state = 'entered';

-- How many waiters have place >> bits = block.
CREATE TABLE firstcome.waitlist_blocks (
    campaign_id bigint NOT NULL,
    bits        bigint NOT NULL,
    block       bigint NOT NULL,
    waiters     integer NOT NULL,
    CONSTRAINT waitlist_blocks_key PRIMARY KEY (campaign_id, bits, block)
) WITH (fillfactor = 50);

-- Every roster that a campaign's spec has named.
CREATE TABLE firstcome.rosters (
    campaign_id bigint NOT NULL,
    digest      text NOT NULL,
    students    text[] NOT NULL,
    CONSTRAINT rosters_key PRIMARY KEY (campaign_id, digest)
);

CREATE TABLE firstcome.events (
    campaign_id bigint NOT NULL,
    seq         bigint NOT NULL,
    position_id bigint NOT NULL,
    previous_id bigint NOT NULL,
    at          timestamptz NOT NULL,
    events      json NOT NULL,
    CONSTRAINT events_position PRIMARY KEY (campaign_id, seq)
);

-- Compressing would be done while the campaign's row is locked.
ALTER TABLE firstcome.events ALTER events SET STORAGE EXTERNAL;
