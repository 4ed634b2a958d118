package designs

// advisoryLock is PostgreSQL's form of MySQL's named lock. The commit releases it.
var advisoryLock = Design{
	Name: "advisory-lock",
	Pool: 4,
	schema: `
CREATE FUNCTION take(c text, s text, new_code text) RETURNS outcome LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended(c, 0));
    RETURN take_under_lock(c, s, new_code);
END $$;`,
	start: newSQLStarter("SELECT * FROM take($1, $2, $3)"),
}
