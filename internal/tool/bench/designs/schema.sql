CREATE TABLE campaigns (
    name     text COLLATE "C" PRIMARY KEY,
    capacity integer NOT NULL,
    issued   integer NOT NULL
) WITH (fillfactor = 30); -- Free space for the next version of the row on the same page.

CREATE TABLE claims (
    claimed_at timestamptz NOT NULL,
    number     integer NOT NULL,
    campaign   text COLLATE "C",
    student    text COLLATE "C",
    code       text NOT NULL,
    PRIMARY KEY (campaign, student)
);

-- result is New or Held, with a claim; or the reason for a refusal, without one.
CREATE TYPE outcome AS (result text, number integer, code text, claimed_at timestamptz);

-- standing reads the counter and the student's claim in one snapshot. Its result
-- is null if the student may take a seat. The planner inlines it.
CREATE FUNCTION standing(c text, s text)
RETURNS TABLE (result text, number integer, code text, claimed_at timestamptz, issued integer)
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN number IS NOT NULL THEN 'Held' WHEN issued >= capacity THEN 'SoldOut' END,
           number, code, claimed_at, issued
    FROM campaigns LEFT JOIN claims ON campaign = c AND student = s WHERE name = c
$$;

-- take_under_lock reads, checks and writes. It is what the lock designs guard,
-- so they differ in their lock alone.
CREATE FUNCTION take_under_lock(c text, s text, new_code text) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    seen record;
BEGIN
    SELECT * INTO seen FROM standing(c, s);
    IF NOT FOUND OR seen.result IS NOT NULL THEN
        RETURN (coalesce(seen.result, 'NotFound'), seen.number, seen.code, seen.claimed_at);
    END IF;
    INSERT INTO claims VALUES (now(), seen.issued + 1, c, s, new_code);
    UPDATE campaigns SET issued = seen.issued + 1 WHERE name = c;
    RETURN ('New'::text, seen.issued + 1, new_code, now());
END $$;
