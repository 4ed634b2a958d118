package designs

// optimistic reads without a lock, writes only if the counter is unchanged,
// and otherwise tries again. The counter is its own version, and the retries
// are in the database, where they cost no round trip.
var optimistic = Design{
	Name: "optimistic",
	Pool: 4,
	schema: `
CREATE FUNCTION take(c text, s text, new_code text) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    seen record;
BEGIN
    LOOP
        SELECT * INTO seen FROM standing(c, s);
        IF NOT FOUND OR seen.result IS NOT NULL THEN
            RETURN (coalesce(seen.result, 'NotFound'), seen.number, seen.code, seen.claimed_at);
        END IF;
        UPDATE campaigns SET issued = seen.issued + 1 WHERE name = c AND issued = seen.issued;
        EXIT WHEN FOUND;
    END LOOP;
    INSERT INTO claims VALUES (now(), seen.issued + 1, c, s, new_code);
    RETURN ('New'::text, seen.issued + 1, new_code, now());
END $$;`,
	start: newSQLStarter("SELECT * FROM take($1, $2, $3)"),
}
