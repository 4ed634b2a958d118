package designs

// rowLock is the pessimistic lock: every request locks the campaign's row before it reads.
var rowLock = Design{
	Name: "row-lock",
	Pool: 4,
	schema: `
CREATE FUNCTION take(c text, s text, new_code text) RETURNS outcome LANGUAGE plpgsql AS $$
DECLARE
    o outcome;
BEGIN
    PERFORM FROM campaigns WHERE name = c FOR NO KEY UPDATE;
    o := take_under_lock(c, s, new_code);
    -- The lock alone is a write, but not one that is worth waiting for the disk.
    IF o.result <> 'New' THEN
        SET LOCAL synchronous_commit = off;
    END IF;
    RETURN o;
END $$;`,
	start: newSQLStarter("SELECT * FROM take($1, $2, $3)"),
}
