-- The static data of catalogs and sections, which each server caches.
CREATE TABLE IF NOT EXISTS specs (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace text NOT NULL,
    name      text NOT NULL,
    spec      json NOT NULL,
    UNIQUE (namespace, name)
);

CREATE TABLE IF NOT EXISTS sections (
    id       integer PRIMARY KEY,
    capacity integer NOT NULL,
    issued   integer NOT NULL DEFAULT 0 CHECK (issued <= capacity)
) WITH (fillfactor = 10); -- Free space for the next versions of the rows on the same page.

-- Claims are only added, so claim_count is the version of the student's timetable.
CREATE TABLE IF NOT EXISTS students (
    catalog     integer,
    claim_count integer NOT NULL,
    student     text COLLATE "C",
    PRIMARY KEY (student, catalog)
);

CREATE TABLE IF NOT EXISTS claims (
    claimed_at timestamptz NOT NULL,
    number     integer NOT NULL,
    section    integer,
    student    text COLLATE "C",
    code       text NOT NULL,
    PRIMARY KEY (student, section)
);

-- add_sections grants all of ids, which are sorted, if student s has expected_count claims in catalog c.
-- It raises check_violation if a section fills while it waits for the locks.
CREATE OR REPLACE FUNCTION add_sections(
    c integer, s text, expected_count integer, ids integer[], codes text[],
    OUT is_stale boolean, OUT full_section integer, OUT numbers integer[], OUT granted_at timestamptz
) LANGUAGE plpgsql AS $$
BEGIN
    granted_at := now();
    -- A refusal needs only one snapshot: no lock and no commit.
    SELECT coalesce((SELECT claim_count FROM students WHERE student = s AND catalog = c), 0) <> expected_count,
           coalesce((SELECT id FROM sections WHERE id = ANY(ids) AND issued >= capacity LIMIT 1), 0)
    INTO is_stale, full_section;
    IF is_stale OR full_section <> 0 OR coalesce(cardinality(ids), 0) = 0 THEN
        RETURN;
    END IF;

    INSERT INTO students VALUES (c, cardinality(ids), s) ON CONFLICT (student, catalog)
    DO UPDATE SET claim_count = expected_count + cardinality(ids) WHERE students.claim_count = expected_count;
    IF NOT FOUND THEN
        is_stale := true;
        RETURN;
    END IF;

    -- The session allows only an index scan, which locks the sections in id order.
    WITH taken AS (
        UPDATE sections SET issued = issued + 1 WHERE id = ANY(ids) RETURNING id, issued
    ), inserted AS (
        INSERT INTO claims SELECT now(), issued, id, s, codes[array_position(ids, id)] FROM taken
    )
    SELECT array_agg(issued ORDER BY id) INTO numbers FROM taken;
END $$;
