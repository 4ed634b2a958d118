-- A catalog is a row of campaigns with a negative id and the name catalog:NAME. Its members have its
-- id in catalog_id, share its event log and its row lock, and have no due_at of their own.
ALTER TABLE firstcome.campaigns
    ADD catalog_id bigint NOT NULL DEFAULT 0,
    -- The log entry that last changed spec.
    ADD spec_seq bigint NOT NULL DEFAULT 0;
CREATE INDEX campaigns_members ON firstcome.campaigns (catalog_id) WHERE catalog_id <> 0;

-- The key starts with the student, to find all their claims, or those in one catalog.
ALTER TABLE firstcome.claims
    ADD catalog_id bigint NOT NULL DEFAULT 0,
    ADD details json,
    DROP CONSTRAINT claims_one_per_student,
    ADD CONSTRAINT claims_one_per_student PRIMARY KEY (student, catalog_id, campaign_id, replaced_by);

-- Every row meets the condition. It keeps a plan made for the empty table from searching this index for a student.
CREATE INDEX claims_by_campaign ON firstcome.claims (campaign_id, ticket) WHERE ticket > 0;

-- In a catalog's log: the ids of the members that the entry changed, or NULL if it erased one.
ALTER TABLE firstcome.events ADD members bigint[];
ALTER TABLE firstcome.events ALTER members SET STORAGE EXTERNAL;

CREATE TABLE firstcome.catalog_students (
    campaign_id bigint NOT NULL,
    student     text COLLATE "C" NOT NULL,
    record      json NOT NULL,
    CONSTRAINT catalog_students_key PRIMARY KEY (campaign_id, student)
) WITH (fillfactor = 80);

-- The JSON from which a catalog's draw is computed.
CREATE TABLE firstcome.catalog_draws (
    campaign_id bigint CONSTRAINT catalog_draws_key PRIMARY KEY,
    snapshot    bytea NOT NULL
);
