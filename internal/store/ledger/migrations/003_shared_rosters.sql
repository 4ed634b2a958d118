-- A roster is stored once, for as long as any campaign's spec has named it.
ALTER TABLE firstcome.rosters RENAME TO roster_uses;
ALTER TABLE firstcome.roster_uses RENAME CONSTRAINT rosters_key TO roster_uses_key;

CREATE TABLE firstcome.rosters (
    digest   text CONSTRAINT rosters_key PRIMARY KEY,
    students text[] NOT NULL
);
INSERT INTO firstcome.rosters SELECT DISTINCT ON (digest) digest, students FROM firstcome.roster_uses;

ALTER TABLE firstcome.roster_uses
    DROP students,
    ADD CONSTRAINT roster_uses_roster FOREIGN KEY (digest) REFERENCES firstcome.rosters;
CREATE INDEX roster_uses_digest ON firstcome.roster_uses (digest);
