-- From the token, for notifications. The language is a locale or an Accept-Language header.
ALTER TABLE firstcome.claims ADD email text, ADD language text;

-- A student's push targets.
CREATE TABLE firstcome.devices (
    id            text COLLATE "C" NOT NULL,
    student       text COLLATE "C" NOT NULL,
    token         text COLLATE "C" NOT NULL CONSTRAINT devices_one_owner UNIQUE,
    language      text NOT NULL,
    registered_at timestamptz NOT NULL,
    CONSTRAINT devices_key PRIMARY KEY (student, id)
);

-- The channels that have been switched on. Each has a cursor for every campaign that existed then.
CREATE TABLE firstcome.channels (
    name text CONSTRAINT channels_key PRIMARY KEY
);

-- How far a channel has turned a campaign's event log into messages.
CREATE TABLE firstcome.cursors (
    channel     text NOT NULL,
    campaign_id bigint NOT NULL,
    seq         bigint NOT NULL,
    position_id bigint NOT NULL,
    at          timestamptz NOT NULL,
    CONSTRAINT cursors_key PRIMARY KEY (channel, campaign_id)
) WITH (fillfactor = 50);

-- The messages that are not yet delivered. A notifier leases one by moving its due_at.
CREATE TABLE firstcome.outbox (
    serial      bigint GENERATED ALWAYS AS IDENTITY,
    channel     text NOT NULL,
    campaign_id bigint NOT NULL,
    -- The messages of one student, or with '' of the campaign itself, go out in order.
    student     text COLLATE "C" NOT NULL,
    device      text COLLATE "C" NOT NULL,
    at          timestamptz NOT NULL,
    due_at      timestamptz NOT NULL,
    attempts    integer NOT NULL DEFAULT 0,
    notice      json NOT NULL,
    CONSTRAINT outbox_key PRIMARY KEY (campaign_id, student, channel, device, serial)
);

-- Every row meets the condition. It keeps a plan made for the empty table from searching this index for a key.
CREATE INDEX outbox_due ON firstcome.outbox (channel, due_at, serial) WHERE attempts >= 0;
