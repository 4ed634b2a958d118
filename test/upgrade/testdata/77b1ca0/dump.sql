SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA firstcome;
CREATE FUNCTION firstcome.refuse_oversell() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE check_violation USING
        CONSTRAINT = 'campaigns_never_oversold',
        MESSAGE = format('campaign %s/%s cannot issue %s of %s seats', NEW.namespace, NEW.name, NEW.issued, NEW.capacity);
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE firstcome.campaigns (
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    seq bigint NOT NULL,
    position_id bigint NOT NULL,
    spec_version bigint NOT NULL,
    source text NOT NULL,
    spec json NOT NULL,
    state json NOT NULL,
    capacity integer NOT NULL,
    issued integer NOT NULL,
    due_at timestamp with time zone,
    CONSTRAINT campaigns_issued_not_negative CHECK ((issued >= 0))
)
WITH (fillfactor='30');
CREATE TABLE firstcome.channels (
    name text NOT NULL
);
CREATE TABLE firstcome.claims (
    campaign_id bigint NOT NULL,
    replaced_by bigint NOT NULL,
    ticket bigint NOT NULL,
    number bigint NOT NULL,
    place bigint DEFAULT 0 NOT NULL,
    claimed_at timestamp with time zone NOT NULL,
    drawn boolean DEFAULT false NOT NULL,
    student text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    code text COLLATE pg_catalog."C",
    reason text,
    kind text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    pool text,
    redemptions json,
    seqs bigint[] NOT NULL,
    email text,
    language text,
    CONSTRAINT claims_only_newest_is_live CHECK (((replaced_by = 0) OR (state <> ALL (ARRAY['granted'::text, 'waitlisted'::text, 'entered'::text]))))
);
CREATE TABLE firstcome.cursors (
    channel text NOT NULL,
    campaign_id bigint NOT NULL,
    seq bigint NOT NULL,
    position_id bigint NOT NULL,
    at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE firstcome.devices (
    id text NOT NULL COLLATE pg_catalog."C",
    student text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    language text NOT NULL,
    registered_at timestamp with time zone NOT NULL
);
CREATE TABLE firstcome.events (
    campaign_id bigint NOT NULL,
    seq bigint NOT NULL,
    position_id bigint NOT NULL,
    previous_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    events json NOT NULL
);
ALTER TABLE ONLY firstcome.events ALTER COLUMN events SET STORAGE EXTERNAL;
CREATE TABLE firstcome.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE firstcome.outbox (
    serial bigint NOT NULL,
    channel text NOT NULL,
    campaign_id bigint NOT NULL,
    student text NOT NULL COLLATE pg_catalog."C",
    device text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    notice json NOT NULL
);
ALTER TABLE firstcome.outbox ALTER COLUMN serial ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME firstcome.outbox_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE firstcome.roster_uses (
    campaign_id bigint CONSTRAINT rosters_campaign_id_not_null NOT NULL,
    digest text CONSTRAINT rosters_digest_not_null NOT NULL
);
CREATE TABLE firstcome.rosters (
    digest text CONSTRAINT rosters_digest_not_null1 NOT NULL,
    students text[] CONSTRAINT rosters_students_not_null1 NOT NULL
);
CREATE TABLE firstcome.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE firstcome.waitlist_blocks (
    campaign_id bigint NOT NULL,
    bits bigint NOT NULL,
    block bigint NOT NULL,
    waiters integer NOT NULL
)
WITH (fillfactor='50');
INSERT INTO firstcome.campaigns VALUES ('default', 'ai-lecture', 897232753700497125, 1, 5800641907977412174, 4313649076114547122, '11cf2789-2291-4728-a3d5-95eb89790cb6/1', '{"capacity":100,"title":"Special lecture on AI","listed":true,"waitlist":50}', '{"stage":"open","numbers":0,"tickets":0,"openedAt":"2027-01-07T16:17:54.376907Z","asOf":"2027-01-07T16:17:54.376907Z","owner":"11cf2789-2291-4728-a3d5-95eb89790cb6"}', 100, 0, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'seats', 9090060714241150049, 10, 4705424563232380058, 1978127556116001287, 'cb33d22a-dd8e-4d94-8723-b6b7f5312b8d/1', '{"capacity":4,"title":"Seats","opensAt":"2020-03-02T01:00:00Z","closesAt":"2099-03-02T09:00:00Z","listed":true}', '{"stage":"open","numbers":6,"tickets":6,"openedAt":"2027-01-07T16:17:59.012888Z","soldOutAt":"2027-01-07T16:18:02.107033Z","asOf":"2027-01-07T16:17:59.012888Z","owner":"cb33d22a-dd8e-4d94-8723-b6b7f5312b8d"}', 4, 3, '2099-03-02 09:00:00+00');
INSERT INTO firstcome.campaigns VALUES ('default', 'queued', 385262807340772188, 2, 5214742020723888193, 3644314196528516929, '58d91346-9c84-4c1c-a62f-5e5d6f7402a0/1', '{"capacity":2,"queued":true,"waitlist":10}', '{"stage":"open","numbers":1,"tickets":1,"openedAt":"2027-01-07T16:17:59.215609Z","asOf":"2027-01-07T16:17:59.215609Z","applied":{"log":"firstcome.claims/81558527e909d2628f54fda5d04777b2/0","offset":0},"owner":"58d91346-9c84-4c1c-a62f-5e5d6f7402a0"}', 2, 1, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'roster-numbers', 6184974683238989495, 3, 6689667393749447544, 6113796265467809083, '60344811-eb54-483a-ae1b-dee5e09dc014/1/207', '{"capacity":5,"roster":{"digest":"5e2336c13366c29d4926babd95de1b60","size":3}}', '{"stage":"open","numbers":2,"tickets":2,"openedAt":"2027-01-07T16:17:58.5716Z","asOf":"2027-01-07T16:17:58.5716Z","owner":"60344811-eb54-483a-ae1b-dee5e09dc014"}', 5, 2, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'duplicates', 2407606969809633777, 5, 2029491314881289101, 3360850287013522866, '24c03de9-9192-4a08-ad3c-ffa6eb488b97/1', '{"capacity":5}', '{"stage":"open","numbers":4,"tickets":4,"openedAt":"2027-01-07T16:17:59.010991Z","asOf":"2027-01-07T16:17:59.010991Z","owner":"24c03de9-9192-4a08-ad3c-ffa6eb488b97"}', 5, 4, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'pools', 8346872607074785306, 9, 4618414679301413452, 4484973694876957675, 'dd440457-fe15-4a34-80b9-d2ad66e2cf12/1', '{"capacity":3,"waitlist":10,"groups":["students"],"pools":[{"name":"seniors","groups":["year-4"],"reserved":1}]}', '{"stage":"open","numbers":4,"tickets":7,"openedAt":"2027-01-07T16:17:59.356528Z","soldOutAt":"2027-01-07T16:18:04.63726Z","asOf":"2027-01-07T16:17:59.356528Z","reserved":{"seniors":1},"waiting":{"":2,"year-4":1},"places":4,"owner":"dd440457-fe15-4a34-80b9-d2ad66e2cf12"}', 3, 3, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'draw-pending', 1889006762614243733, 9, 7201932957096289653, 128728653455447750, '1e5e0d0c-3f19-4852-95a9-e181547c8a60/1', '{"capacity":3,"waitlist":10,"drawAt":"2099-05-01T03:00:00Z"}', '{"stage":"open","numbers":0,"tickets":8,"openedAt":"2027-01-07T16:17:58.776043Z","asOf":"2027-01-07T16:17:58.776043Z","entered":8,"seed":"C6WI5PI3SIIDZXRYV4KX3NYI5W","owner":"1e5e0d0c-3f19-4852-95a9-e181547c8a60"}', 3, 0, '2099-05-01 03:00:00+00');
INSERT INTO firstcome.campaigns VALUES ('default', 'coupons', 518037633347438302, 9, 6630504249891907115, 9209219500361145096, '26db4098-2f57-467f-b034-f3b7629ebbe5/1', '{"capacity":5,"coupon":{"prefix":"CAFE","validFrom":"2020-01-01T00:00:00Z","validUntil":"2099-01-01T00:00:00Z"}}', '{"stage":"open","numbers":4,"tickets":4,"openedAt":"2027-01-07T16:17:58.825932Z","asOf":"2027-01-07T16:17:58.825932Z","redeemed":2,"owner":"26db4098-2f57-467f-b034-f3b7629ebbe5"}', 5, 4, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'expired', 2602958013428344540, 3, 9035137045817597867, 3472601798492067343, '9ea66718-986e-4934-97ac-e856c09e3ed9/2', '{"capacity":5,"coupon":{"validUntil":"2027-01-07T16:18:07.379385Z"}}', '{"stage":"open","numbers":1,"tickets":1,"openedAt":"2027-01-07T16:17:58.995621Z","asOf":"2027-01-07T16:18:07.947Z","owner":"9ea66718-986e-4934-97ac-e856c09e3ed9"}', 5, 1, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'enrolled', 4114249434074633416, 6, 2883195856254069458, 1123377764130105307, 'd63c57ca-efba-4bfd-8781-f407f007caec/1', '{"capacity":1,"waitlist":10}', '{"stage":"open","numbers":1,"tickets":5,"openedAt":"2027-01-07T16:17:59.75262Z","soldOutAt":"2027-01-07T16:18:04.712314Z","asOf":"2027-01-07T16:17:59.75262Z","waiting":{"":2,"\t":2},"places":4,"owner":"d63c57ca-efba-4bfd-8781-f407f007caec"}', 1, 1, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'roster-addresses', 7547353186415086323, 3, 7829744821337548478, 8370238040225517915, '950d61d0-d80a-42d9-8907-8acccbeaba43/1/207', '{"capacity":5,"roster":{"digest":"71e5519726b4df54bf399dd7a4c59714","size":3}}', '{"stage":"open","numbers":2,"tickets":2,"openedAt":"2027-01-07T16:17:59.657226Z","asOf":"2027-01-07T16:17:59.657226Z","owner":"950d61d0-d80a-42d9-8907-8acccbeaba43"}', 5, 2, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'draw-held', 5688200120996555278, 10, 1967886350625034979, 2233552554945951176, 'cc07028d-985c-4506-bc89-3fd5fa21dd38/2', '{"capacity":3,"waitlist":4,"drawAt":"2027-01-07T16:18:05.931398Z"}', '{"stage":"open","numbers":3,"tickets":8,"openedAt":"2027-01-07T16:17:59.685056Z","soldOutAt":"2027-01-07T16:18:06.486931Z","asOf":"2027-01-07T16:18:06.486931Z","waiting":{"":4},"places":4,"seed":"WHFKXFPIU7WLELABHA3CHU2YO7","drawnAt":"2027-01-07T16:18:06.486931Z","owner":"cc07028d-985c-4506-bc89-3fd5fa21dd38"}', 3, 3, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'closed', 7163570568382741416, 5, 6899274467792947723, 7139713892460689681, '4d8fe764-14b6-4042-b1cc-67966b4449aa/2', '{"capacity":1,"closesAt":"2027-01-07T16:18:04.847146Z","waitlist":10}', '{"stage":"closed","numbers":1,"tickets":2,"openedAt":"2027-01-07T16:17:59.412517Z","soldOutAt":"2027-01-07T16:18:04.808317Z","asOf":"2027-01-07T16:18:05.295794Z","waiting":{"":1},"places":1,"owner":"4d8fe764-14b6-4042-b1cc-67966b4449aa","final":{"issued":1,"cancelled":0,"waitlisted":1,"redeemed":0,"counter":1}}', 1, 1, NULL);
INSERT INTO firstcome.campaigns VALUES ('default', 'no-pools', 1375074506309141018, 4, 5435529838593398898, 1248616931896775270, '59d849f3-9f8b-4030-8879-d91c31179636/1', '{"capacity":1,"waitlist":10}', '{"stage":"open","numbers":1,"tickets":3,"openedAt":"2027-01-07T16:17:59.849967Z","soldOutAt":"2027-01-07T16:18:04.774576Z","asOf":"2027-01-07T16:17:59.849967Z","waiting":{"":2},"places":2,"owner":"59d849f3-9f8b-4030-8879-d91c31179636"}', 1, 1, NULL);
INSERT INTO firstcome.channels VALUES ('email');
INSERT INTO firstcome.channels VALUES ('webhook');
INSERT INTO firstcome.channels VALUES ('kafka');
INSERT INTO firstcome.claims VALUES (9090060714241150049, 0, 1, 1, 0, '2027-01-07 16:18:01.995533+00', false, 'holder', 'granted', 'XZ6K2RDTPDJS', NULL, '', NULL, NULL, '{2}', 'holder@example.edu', 'ko');
INSERT INTO firstcome.claims VALUES (9090060714241150049, 0, 2, 2, 0, '2027-01-07 16:18:02.047584+00', false, 'cancelled', 'cancelled', '5P0DZD1BM000', NULL, '', NULL, NULL, '{3,6}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (9090060714241150049, 5, 3, 3, 0, '2027-01-07 16:18:02.075618+00', false, 'reclaimed', 'cancelled', 'YFEGKQDX17SZ', NULL, '', NULL, NULL, '{4,7,8}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (9090060714241150049, 0, 5, 5, 0, '2027-01-07 16:18:02.153292+00', false, 'reclaimed', 'granted', '8W7RB6Y3RNFB', NULL, '', NULL, NULL, '{8}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (9090060714241150049, 0, 4, 4, 0, '2027-01-07 16:18:02.107033+00', false, 'removed', 'removed', '1X1AQPJN4AKN', NULL, '', NULL, NULL, '{5,9}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (9090060714241150049, 0, 6, 6, 0, '2027-01-07 16:18:02.178433+00', false, 'josé', 'granted', 'E42N7C35XP14', NULL, '', NULL, NULL, '{10}', 'jose@example.edu', NULL);
INSERT INTO firstcome.claims VALUES (6184974683238989495, 0, 1, 1, 0, '2027-01-07 16:18:02.229043+00', false, '00270001', 'granted', '43BZRRCPFW11', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (6184974683238989495, 0, 2, 2, 0, '2027-01-07 16:18:02.246549+00', false, '20270002', 'granted', 'EPN3BJ53D520', NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (7547353186415086323, 0, 1, 1, 0, '2027-01-07 16:18:02.279272+00', false, 'Ana@Example.edu', 'granted', 'MMKD77QQZDVG', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (7547353186415086323, 0, 2, 2, 0, '2027-01-07 16:18:02.296329+00', false, 'zoë@example.edu', 'granted', 'JRBVKVG5YD9C', NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (2407606969809633777, 0, 1, 1, 0, '2027-01-07 16:18:02.327367+00', false, 'josé', 'granted', '6KR3DNMHK4AW', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (2407606969809633777, 0, 2, 2, 0, '2027-01-07 16:18:02.341641+00', false, 'josé', 'granted', 'KHVQA3T60TYJ', NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (2407606969809633777, 0, 3, 3, 0, '2027-01-07 16:18:02.353101+00', false, '20270001', 'granted', '91HGC720C69G', NULL, '', NULL, NULL, '{4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (2407606969809633777, 0, 4, 4, 0, '2027-01-07 16:18:02.368296+00', false, '20270001 ', 'granted', '0Q373196JZ49', NULL, '', NULL, NULL, '{5}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (385262807340772188, 0, 1, 1, 0, '2027-01-07 16:18:02.392914+00', false, 'consumed', 'granted', 'NNHQG5JJ3Q1E', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 1, 1, 0, '2027-01-07 16:18:04.628347+00', false, 'senior-1', 'granted', 'ZXP6EX2CAXCF', NULL, 'year-4', 'seniors', NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 3, 3, 0, '2027-01-07 16:18:04.63726+00', false, 'junior-2', 'granted', 'VZSXH2AFRZ7R', NULL, '', NULL, NULL, '{4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 5, 0, 2, '2027-01-07 16:18:04.655148+00', false, 'junior-4', 'waitlisted', NULL, NULL, '', NULL, NULL, '{6}', 'junior-4@example.edu', NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 6, 0, 3, '2027-01-07 16:18:04.665437+00', false, 'senior-2', 'waitlisted', NULL, NULL, 'year-4', NULL, NULL, '{7}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 7, 0, 4, '2027-01-07 16:18:04.674083+00', false, 'junior-5', 'waitlisted', NULL, NULL, '', NULL, NULL, '{8}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 2, 2, 0, '2027-01-07 16:18:04.632663+00', false, 'junior-1', 'cancelled', 'JFESSBHKPKR2', NULL, '', NULL, NULL, '{3,9}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (8346872607074785306, 0, 4, 4, 1, '2027-01-07 16:18:04.645891+00', false, 'junior-3', 'granted', 'MV9ZZD6P6CJJ', NULL, '', NULL, NULL, '{5,9}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (4114249434074633416, 0, 1, 1, 0, '2027-01-07 16:18:04.712314+00', false, 'holder', 'granted', 'QF28HCJHVVWW', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (4114249434074633416, 0, 2, 0, 1, '2027-01-07 16:18:04.72827+00', false, 'waiter-1', 'waitlisted', NULL, NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (4114249434074633416, 0, 3, 0, 2, '2027-01-07 16:18:04.741258+00', false, 'waiter-2', 'waitlisted', NULL, NULL, '', NULL, NULL, '{4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (4114249434074633416, 0, 4, 0, -3, '2027-01-07 16:18:04.748849+00', false, 'enrolled-1', 'waitlisted', NULL, NULL, '	', NULL, NULL, '{5}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (4114249434074633416, 0, 5, 0, -4, '2027-01-07 16:18:04.760844+00', false, 'enrolled-2', 'waitlisted', NULL, NULL, '	', NULL, NULL, '{6}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1375074506309141018, 0, 1, 1, 0, '2027-01-07 16:18:04.774576+00', false, 'holder', 'granted', 'MJ38JNK78J02', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1375074506309141018, 0, 2, 0, 1, '2027-01-07 16:18:04.784621+00', false, 'junior', 'waitlisted', NULL, NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1375074506309141018, 0, 3, 0, 2, '2027-01-07 16:18:04.793031+00', false, 'senior', 'waitlisted', NULL, NULL, '', NULL, NULL, '{4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (7163570568382741416, 0, 1, 1, 0, '2027-01-07 16:18:04.808317+00', false, 'holder', 'granted', 'C7ZJVHBZDQTS', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (7163570568382741416, 0, 2, 0, 1, '2027-01-07 16:18:04.833419+00', false, 'waiter', 'waitlisted', NULL, NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 1, 0, 8604093026165294427, '2027-01-07 16:18:05.902789+00', false, 'entrant-1', 'entered', NULL, NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 2, 0, 3786749167129261301, '2027-01-07 16:18:05.908532+00', false, 'josé', 'entered', NULL, NULL, '', NULL, NULL, '{3}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 3, 0, 3168192150080818697, '2027-01-07 16:18:05.912912+00', false, 'entrant-2', 'entered', NULL, NULL, '', NULL, NULL, '{4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 4, 0, 6691708113570116721, '2027-01-07 16:18:05.916566+00', false, 'zoë', 'entered', NULL, NULL, '', NULL, NULL, '{5}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 5, 0, 5514371534030177764, '2027-01-07 16:18:05.918176+00', false, 'entrant-3', 'entered', NULL, NULL, '', NULL, NULL, '{6}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 6, 0, 7109100839738463587, '2027-01-07 16:18:05.921211+00', false, '김', 'entered', NULL, NULL, '', NULL, NULL, '{7}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 7, 0, 4418331848052666152, '2027-01-07 16:18:05.925828+00', false, 'entrant-4', 'entered', NULL, NULL, '', NULL, NULL, '{8}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (1889006762614243733, 0, 8, 0, 6787696087245410752, '2027-01-07 16:18:05.929431+00', false, 'entrant-5', 'entered', NULL, NULL, '', NULL, NULL, '{9}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 3, 1, 510219378730210700, '2027-01-07 16:18:05.8612+00', true, 'entrant-2', 'granted', '099D9H3AFAZ2', NULL, '', NULL, NULL, '{4,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 4, 2, 651016754150291702, '2027-01-07 16:18:05.877534+00', true, 'zoë', 'granted', 'X4913XPP30ST', NULL, '', NULL, NULL, '{5,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 1, 3, 1139022607076725310, '2027-01-07 16:18:05.836493+00', true, 'entrant-1', 'granted', 'GXT5VKPSPPVX', NULL, '', NULL, NULL, '{2,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 8, 0, 1, '2027-01-07 16:18:05.899706+00', true, 'entrant-5', 'waitlisted', NULL, NULL, '', NULL, NULL, '{9,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 5, 0, 2, '2027-01-07 16:18:05.881718+00', true, 'entrant-3', 'waitlisted', NULL, NULL, '', NULL, NULL, '{6,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 7, 0, 3, '2027-01-07 16:18:05.89464+00', true, 'entrant-4', 'waitlisted', NULL, NULL, '', NULL, NULL, '{8,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 2, 0, 4, '2027-01-07 16:18:05.853703+00', true, 'josé', 'waitlisted', NULL, NULL, '', NULL, NULL, '{3,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (518037633347438302, 0, 1, 1, 0, '2027-01-07 16:18:07.2777+00', false, 'unredeemed', 'granted', 'CAFE2347XDTPQQNR', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (518037633347438302, 0, 2, 2, 0, '2027-01-07 16:18:07.293612+00', false, 'redeemed-without-key', 'granted', 'CAFEN7SWTZJPP7WF', NULL, '', NULL, '[{"id":"96P56MJA91AW","at":"2027-01-07T16:18:07.311791Z"}]', '{3,4}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (518037633347438302, 0, 3, 3, 0, '2027-01-07 16:18:07.329212+00', false, 'undone', 'granted', 'CAFEMJP96QY9GYXP', NULL, '', NULL, '[{"id":"8DMD6XK91EBS","key":"receipt-41","at":"2027-01-07T16:18:07.341946Z","undone":true}]', '{5,6,7}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (2602958013428344540, 0, 1, 1, 0, '2027-01-07 16:18:07.365286+00', false, 'holder', 'granted', '6QKFRWAMRWGJ', NULL, '', NULL, NULL, '{2}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (5688200120996555278, 0, 6, 0, 8738683778255086298, '2027-01-07 16:18:05.886702+00', true, '김', 'refused', NULL, 'SoldOut', '', NULL, NULL, '{7,10}', NULL, NULL);
INSERT INTO firstcome.claims VALUES (518037633347438302, 0, 4, 4, 0, '2027-01-07 16:18:07.983038+00', false, 'redeemed', 'granted', 'CAFEW1S3Y4GTB9MD', NULL, '', NULL, '[{"id":"KT3W2DSR864J","key":"receipt-42","at":"2027-01-07T16:18:08.004506Z"}]', '{8,9}', NULL, NULL);
INSERT INTO firstcome.cursors VALUES ('email', 897232753700497125, 1, 5800641907977412174, '2027-01-07 16:17:54.376907+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 897232753700497125, 1, 5800641907977412174, '2027-01-07 16:17:54.376907+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 897232753700497125, 1, 5800641907977412174, '2027-01-07 16:17:54.376907+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 8346872607074785306, 9, 4618414679301413452, '2027-01-07 16:18:04.686917+00');
INSERT INTO firstcome.cursors VALUES ('email', 4114249434074633416, 6, 2883195856254069458, '2027-01-07 16:18:04.760844+00');
INSERT INTO firstcome.cursors VALUES ('email', 1375074506309141018, 4, 5435529838593398898, '2027-01-07 16:18:04.793031+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 518037633347438302, 9, 6630504249891907115, '2027-01-07 16:18:08.004506+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 2602958013428344540, 3, 9035137045817597867, '2027-01-07 16:18:07.947+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 1889006762614243733, 9, 7201932957096289653, '2027-01-07 16:18:05.929431+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 518037633347438302, 9, 6630504249891907115, '2027-01-07 16:18:08.004506+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 2602958013428344540, 3, 9035137045817597867, '2027-01-07 16:18:07.947+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 8346872607074785306, 9, 4618414679301413452, '2027-01-07 16:18:04.686917+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 4114249434074633416, 6, 2883195856254069458, '2027-01-07 16:18:04.760844+00');
INSERT INTO firstcome.cursors VALUES ('email', 6184974683238989495, 3, 6689667393749447544, '2027-01-07 16:18:02.246549+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 4114249434074633416, 6, 2883195856254069458, '2027-01-07 16:18:04.760844+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 6184974683238989495, 3, 6689667393749447544, '2027-01-07 16:18:02.246549+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 9090060714241150049, 10, 4705424563232380058, '2027-01-07 16:18:02.178433+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 1375074506309141018, 4, 5435529838593398898, '2027-01-07 16:18:04.793031+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 1889006762614243733, 9, 7201932957096289653, '2027-01-07 16:18:05.929431+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 1375074506309141018, 4, 5435529838593398898, '2027-01-07 16:18:04.793031+00');
INSERT INTO firstcome.cursors VALUES ('email', 5688200120996555278, 10, 1967886350625034979, '2027-01-07 16:18:06.486931+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 5688200120996555278, 10, 1967886350625034979, '2027-01-07 16:18:06.486931+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 5688200120996555278, 10, 1967886350625034979, '2027-01-07 16:18:06.486931+00');
INSERT INTO firstcome.cursors VALUES ('email', 7163570568382741416, 5, 6899274467792947723, '2027-01-07 16:18:05.369344+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 7163570568382741416, 5, 6899274467792947723, '2027-01-07 16:18:05.369344+00');
INSERT INTO firstcome.cursors VALUES ('email', 518037633347438302, 9, 6630504249891907115, '2027-01-07 16:18:08.004506+00');
INSERT INTO firstcome.cursors VALUES ('email', 2602958013428344540, 3, 9035137045817597867, '2027-01-07 16:18:07.947+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 7163570568382741416, 5, 6899274467792947723, '2027-01-07 16:18:05.369344+00');
INSERT INTO firstcome.cursors VALUES ('email', 1889006762614243733, 9, 7201932957096289653, '2027-01-07 16:18:05.929431+00');
INSERT INTO firstcome.cursors VALUES ('email', 9090060714241150049, 10, 4705424563232380058, '2027-01-07 16:18:02.178433+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 9090060714241150049, 10, 4705424563232380058, '2027-01-07 16:18:02.178433+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 6184974683238989495, 3, 6689667393749447544, '2027-01-07 16:18:02.246549+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 7547353186415086323, 3, 7829744821337548478, '2027-01-07 16:18:02.296329+00');
INSERT INTO firstcome.cursors VALUES ('email', 385262807340772188, 2, 5214742020723888193, '2027-01-07 16:18:02.392914+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 385262807340772188, 2, 5214742020723888193, '2027-01-07 16:18:02.392914+00');
INSERT INTO firstcome.cursors VALUES ('email', 2407606969809633777, 5, 2029491314881289101, '2027-01-07 16:18:02.368296+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 2407606969809633777, 5, 2029491314881289101, '2027-01-07 16:18:02.368296+00');
INSERT INTO firstcome.cursors VALUES ('email', 7547353186415086323, 3, 7829744821337548478, '2027-01-07 16:18:02.296329+00');
INSERT INTO firstcome.cursors VALUES ('kafka', 7547353186415086323, 3, 7829744821337548478, '2027-01-07 16:18:02.296329+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 385262807340772188, 2, 5214742020723888193, '2027-01-07 16:18:02.392914+00');
INSERT INTO firstcome.cursors VALUES ('webhook', 2407606969809633777, 5, 2029491314881289101, '2027-01-07 16:18:02.368296+00');
INSERT INTO firstcome.cursors VALUES ('email', 8346872607074785306, 9, 4618414679301413452, '2027-01-07 16:18:04.686917+00');
INSERT INTO firstcome.devices VALUES ('phone', 'holder', 'push-holder', '', '2027-01-07 16:18:02.192843+00');
INSERT INTO firstcome.devices VALUES ('phone', 'josé', 'push-jose', '', '2027-01-07 16:18:02.202347+00');
INSERT INTO firstcome.events VALUES (897232753700497125, 1, 5800641907977412174, 0, '2027-01-07 16:17:54.376907+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":100,"title":"Special lecture on AI","listed":true,"waitlist":50}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (6184974683238989495, 1, 3386792457873485093, 0, '2027-01-07 16:17:58.5716+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5,"roster":{"digest":"5e2336c13366c29d4926babd95de1b60","size":3}}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 1, 3573382976670471140, 0, '2027-01-07 16:17:58.776043+00', '[{"kind":"configured","actor":"operator","seedHash":"205e66cc6cab3066fce5ff47bef7c124f220745d997c39ebd9a56b9c078e70b6","spec":{"capacity":3,"waitlist":10,"drawAt":"2099-05-01T03:00:00Z"}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 1, 3661275082641496701, 0, '2027-01-07 16:17:58.825932+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5,"coupon":{"prefix":"CAFE","validFrom":"2020-01-01T00:00:00Z","validUntil":"2099-01-01T00:00:00Z"}}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (2602958013428344540, 1, 8006067771235609347, 0, '2027-01-07 16:17:58.995621+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (2407606969809633777, 1, 1832477471872292108, 0, '2027-01-07 16:17:59.010991+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 1, 7242500864403670007, 0, '2027-01-07 16:17:59.012888+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":4,"title":"Seats","opensAt":"2020-03-02T01:00:00Z","closesAt":"2099-03-02T09:00:00Z","listed":true}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (385262807340772188, 1, 5453653715516047831, 0, '2027-01-07 16:17:59.215609+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":2,"queued":true,"waitlist":10}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 1, 6824345391245054851, 0, '2027-01-07 16:17:59.356528+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":3,"waitlist":10,"groups":["students"],"pools":[{"name":"seniors","groups":["year-4"],"reserved":1}]}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (7163570568382741416, 1, 4801266091674373899, 0, '2027-01-07 16:17:59.412517+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":1,"waitlist":10}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 1, 6442465441091901928, 0, '2027-01-07 16:17:59.685056+00', '[{"kind":"configured","actor":"operator","seedHash":"4717b2c0ae53b7b6d2decafbc636b3c40c6b09c11632b61b4b03a576d6cb9580","spec":{"capacity":3,"waitlist":4,"drawAt":"2099-05-01T03:00:00Z"}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (7547353186415086323, 1, 5744651575598227761, 0, '2027-01-07 16:17:59.657226+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5,"roster":{"digest":"71e5519726b4df54bf399dd7a4c59714","size":3}}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 1, 6096584003137481127, 0, '2027-01-07 16:17:59.75262+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":1,"waitlist":10}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (1375074506309141018, 1, 8315242940961762497, 0, '2027-01-07 16:17:59.849967+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":1,"waitlist":10}},{"kind":"opened","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 2, 5236217273014694687, 7242500864403670007, '2027-01-07 16:18:01.995533+00', '[{"kind":"granted","actor":"student","student":"holder","ticket":1}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 3, 5636618817343688151, 5236217273014694687, '2027-01-07 16:18:02.047584+00', '[{"kind":"granted","actor":"student","student":"cancelled","ticket":2}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 4, 2236196416027539416, 5636618817343688151, '2027-01-07 16:18:02.075618+00', '[{"kind":"granted","actor":"student","student":"reclaimed","ticket":3}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 5, 5281424947215952757, 2236196416027539416, '2027-01-07 16:18:02.107033+00', '[{"kind":"granted","actor":"student","student":"removed","ticket":4}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 6, 7448518458335627291, 5281424947215952757, '2027-01-07 16:18:02.117858+00', '[{"kind":"cancelled","actor":"student","student":"cancelled","ticket":2}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 7, 500027016355448933, 7448518458335627291, '2027-01-07 16:18:02.142524+00', '[{"kind":"cancelled","actor":"student","student":"reclaimed","ticket":3}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 8, 493989827060958022, 500027016355448933, '2027-01-07 16:18:02.153292+00', '[{"kind":"granted","actor":"student","student":"reclaimed","ticket":5}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 9, 9133854650022999484, 493989827060958022, '2027-01-07 16:18:02.160198+00', '[{"kind":"removed","actor":"staff:registrar","student":"removed","ticket":4,"note":"decided by the dean"}]');
INSERT INTO firstcome.events VALUES (9090060714241150049, 10, 4705424563232380058, 9133854650022999484, '2027-01-07 16:18:02.178433+00', '[{"kind":"granted","actor":"student","student":"josé","ticket":6}]');
INSERT INTO firstcome.events VALUES (6184974683238989495, 2, 1850377698250465871, 3386792457873485093, '2027-01-07 16:18:02.229043+00', '[{"kind":"granted","actor":"student","student":"00270001","ticket":1}]');
INSERT INTO firstcome.events VALUES (6184974683238989495, 3, 6689667393749447544, 1850377698250465871, '2027-01-07 16:18:02.246549+00', '[{"kind":"granted","actor":"student","student":"20270002","ticket":2}]');
INSERT INTO firstcome.events VALUES (7547353186415086323, 2, 6177984786680176694, 5744651575598227761, '2027-01-07 16:18:02.279272+00', '[{"kind":"granted","actor":"student","student":"Ana@Example.edu","ticket":1}]');
INSERT INTO firstcome.events VALUES (7547353186415086323, 3, 7829744821337548478, 6177984786680176694, '2027-01-07 16:18:02.296329+00', '[{"kind":"granted","actor":"student","student":"zoë@example.edu","ticket":2}]');
INSERT INTO firstcome.events VALUES (2407606969809633777, 2, 86652249778478389, 1832477471872292108, '2027-01-07 16:18:02.327367+00', '[{"kind":"granted","actor":"student","student":"josé","ticket":1}]');
INSERT INTO firstcome.events VALUES (2407606969809633777, 3, 7751831974503983586, 86652249778478389, '2027-01-07 16:18:02.341641+00', '[{"kind":"granted","actor":"student","student":"josé","ticket":2}]');
INSERT INTO firstcome.events VALUES (2407606969809633777, 4, 5509310976417527018, 7751831974503983586, '2027-01-07 16:18:02.353101+00', '[{"kind":"granted","actor":"staff:registrar","student":"20270001","ticket":3,"note":"decided by the dean"}]');
INSERT INTO firstcome.events VALUES (2407606969809633777, 5, 2029491314881289101, 5509310976417527018, '2027-01-07 16:18:02.368296+00', '[{"kind":"granted","actor":"staff:registrar","student":"20270001 ","ticket":4,"note":"decided by the dean"}]');
INSERT INTO firstcome.events VALUES (385262807340772188, 2, 5214742020723888193, 5453653715516047831, '2027-01-07 16:18:02.392914+00', '[{"kind":"granted","actor":"student","student":"consumed","ticket":1}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 2, 3512865183083968586, 6824345391245054851, '2027-01-07 16:18:04.628347+00', '[{"kind":"granted","actor":"student","student":"senior-1","ticket":1,"groups":"year-4","pool":"seniors"}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 3, 2403383333374922519, 3512865183083968586, '2027-01-07 16:18:04.632663+00', '[{"kind":"granted","actor":"student","student":"junior-1","ticket":2}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 4, 2232997000458483801, 2403383333374922519, '2027-01-07 16:18:04.63726+00', '[{"kind":"granted","actor":"student","student":"junior-2","ticket":3}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 5, 616079480106063743, 2232997000458483801, '2027-01-07 16:18:04.645891+00', '[{"kind":"waitlisted","actor":"student","student":"junior-3","ticket":4}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 6, 6081423717569795045, 616079480106063743, '2027-01-07 16:18:04.655148+00', '[{"kind":"waitlisted","actor":"student","student":"junior-4","ticket":5}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 7, 8219428138455136634, 6081423717569795045, '2027-01-07 16:18:04.665437+00', '[{"kind":"waitlisted","actor":"student","student":"senior-2","ticket":6,"groups":"year-4"}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 8, 1433912433274158821, 8219428138455136634, '2027-01-07 16:18:04.674083+00', '[{"kind":"waitlisted","actor":"student","student":"junior-5","ticket":7}]');
INSERT INTO firstcome.events VALUES (8346872607074785306, 9, 4618414679301413452, 1433912433274158821, '2027-01-07 16:18:04.686917+00', '[{"kind":"cancelled","actor":"student","student":"junior-1","ticket":2},{"kind":"promoted","actor":"student","student":"junior-3","ticket":4,"left":1}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 2, 3059685507440758333, 6096584003137481127, '2027-01-07 16:18:04.712314+00', '[{"kind":"granted","actor":"student","student":"holder","ticket":1}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 3, 4151137674081022223, 3059685507440758333, '2027-01-07 16:18:04.72827+00', '[{"kind":"waitlisted","actor":"student","student":"waiter-1","ticket":2}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 4, 2539485411193112506, 4151137674081022223, '2027-01-07 16:18:04.741258+00', '[{"kind":"waitlisted","actor":"student","student":"waiter-2","ticket":3}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 5, 4018277682200836122, 2539485411193112506, '2027-01-07 16:18:04.748849+00', '[{"kind":"waitlisted","actor":"staff:registrar","student":"enrolled-1","ticket":4,"note":"decided by the dean","groups":"\t"}]');
INSERT INTO firstcome.events VALUES (4114249434074633416, 6, 2883195856254069458, 4018277682200836122, '2027-01-07 16:18:04.760844+00', '[{"kind":"waitlisted","actor":"staff:registrar","student":"enrolled-2","ticket":5,"note":"decided by the dean","groups":"\t"}]');
INSERT INTO firstcome.events VALUES (1375074506309141018, 2, 1190120633990807442, 8315242940961762497, '2027-01-07 16:18:04.774576+00', '[{"kind":"granted","actor":"student","student":"holder","ticket":1}]');
INSERT INTO firstcome.events VALUES (1375074506309141018, 3, 6034346933121130561, 1190120633990807442, '2027-01-07 16:18:04.784621+00', '[{"kind":"waitlisted","actor":"student","student":"junior","ticket":2}]');
INSERT INTO firstcome.events VALUES (1375074506309141018, 4, 5435529838593398898, 6034346933121130561, '2027-01-07 16:18:04.793031+00', '[{"kind":"waitlisted","actor":"student","student":"senior","ticket":3}]');
INSERT INTO firstcome.events VALUES (7163570568382741416, 2, 4534561455004132392, 4801266091674373899, '2027-01-07 16:18:04.808317+00', '[{"kind":"granted","actor":"student","student":"holder","ticket":1}]');
INSERT INTO firstcome.events VALUES (7163570568382741416, 3, 1381147646904697395, 4534561455004132392, '2027-01-07 16:18:04.833419+00', '[{"kind":"waitlisted","actor":"student","student":"waiter","ticket":2}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 2, 3334399723653699658, 6442465441091901928, '2027-01-07 16:18:05.836493+00', '[{"kind":"entered","actor":"student","student":"entrant-1","ticket":1}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 3, 6105243398370613616, 3334399723653699658, '2027-01-07 16:18:05.853703+00', '[{"kind":"entered","actor":"student","student":"josé","ticket":2}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 4, 4778003345855840298, 6105243398370613616, '2027-01-07 16:18:05.8612+00', '[{"kind":"entered","actor":"student","student":"entrant-2","ticket":3}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 5, 2966598731009734401, 4778003345855840298, '2027-01-07 16:18:05.877534+00', '[{"kind":"entered","actor":"student","student":"zoë","ticket":4}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 6, 3208228841172114949, 2966598731009734401, '2027-01-07 16:18:05.881718+00', '[{"kind":"entered","actor":"student","student":"entrant-3","ticket":5}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 7, 5267080804404847049, 3208228841172114949, '2027-01-07 16:18:05.886702+00', '[{"kind":"entered","actor":"student","student":"김","ticket":6}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 8, 9148834661164987662, 5267080804404847049, '2027-01-07 16:18:05.89464+00', '[{"kind":"entered","actor":"student","student":"entrant-4","ticket":7}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 9, 2118576075468530793, 9148834661164987662, '2027-01-07 16:18:05.899706+00', '[{"kind":"entered","actor":"student","student":"entrant-5","ticket":8}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 2, 3444442121589224920, 3573382976670471140, '2027-01-07 16:18:05.902789+00', '[{"kind":"entered","actor":"student","student":"entrant-1","ticket":1}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 3, 8069444297436841415, 3444442121589224920, '2027-01-07 16:18:05.908532+00', '[{"kind":"entered","actor":"student","student":"josé","ticket":2}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 4, 1801900346314650476, 8069444297436841415, '2027-01-07 16:18:05.912912+00', '[{"kind":"entered","actor":"student","student":"entrant-2","ticket":3}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 5, 1843711321909889698, 1801900346314650476, '2027-01-07 16:18:05.916566+00', '[{"kind":"entered","actor":"student","student":"zoë","ticket":4}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 6, 6734915597085868775, 1843711321909889698, '2027-01-07 16:18:05.918176+00', '[{"kind":"entered","actor":"student","student":"entrant-3","ticket":5}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 7, 9026837632266161424, 6734915597085868775, '2027-01-07 16:18:05.921211+00', '[{"kind":"entered","actor":"student","student":"김","ticket":6}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 8, 994102809987324002, 9026837632266161424, '2027-01-07 16:18:05.925828+00', '[{"kind":"entered","actor":"student","student":"entrant-4","ticket":7}]');
INSERT INTO firstcome.events VALUES (1889006762614243733, 9, 7201932957096289653, 994102809987324002, '2027-01-07 16:18:05.929431+00', '[{"kind":"entered","actor":"student","student":"entrant-5","ticket":8}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 2, 6354641267527460925, 3661275082641496701, '2027-01-07 16:18:07.2777+00', '[{"kind":"granted","actor":"student","student":"unredeemed","ticket":1}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 3, 3285115164356027240, 6354641267527460925, '2027-01-07 16:18:07.293612+00', '[{"kind":"granted","actor":"student","student":"redeemed-without-key","ticket":2}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 4, 3012416544078657433, 3285115164356027240, '2027-01-07 16:18:07.311791+00', '[{"kind":"redeemed","actor":"staff:till-1","student":"redeemed-without-key","ticket":2,"redemption":"96P56MJA91AW"}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 5, 2687116940354857742, 3012416544078657433, '2027-01-07 16:18:07.329212+00', '[{"kind":"granted","actor":"student","student":"undone","ticket":3}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 6, 4779053238665273629, 2687116940354857742, '2027-01-07 16:18:07.341946+00', '[{"kind":"redeemed","actor":"staff:till-1","student":"undone","ticket":3,"redemption":"8DMD6XK91EBS"}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 7, 3344266401931383593, 4779053238665273629, '2027-01-07 16:18:07.349064+00', '[{"kind":"unredeemed","actor":"staff:till-1","student":"undone","ticket":3,"redemption":"8DMD6XK91EBS"}]');
INSERT INTO firstcome.events VALUES (2602958013428344540, 2, 8221956990883390924, 8006067771235609347, '2027-01-07 16:18:07.365286+00', '[{"kind":"granted","actor":"student","student":"holder","ticket":1}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 8, 3946162177404757025, 3344266401931383593, '2027-01-07 16:18:07.983038+00', '[{"kind":"granted","actor":"student","student":"redeemed","ticket":4}]');
INSERT INTO firstcome.events VALUES (518037633347438302, 9, 6630504249891907115, 3946162177404757025, '2027-01-07 16:18:08.004506+00', '[{"kind":"redeemed","actor":"staff:till-1","student":"redeemed","ticket":4,"redemption":"KT3W2DSR864J"}]');
INSERT INTO firstcome.events VALUES (7163570568382741416, 4, 6156606719829435884, 1381147646904697395, '2027-01-07 16:18:05.295794+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":1,"closesAt":"2027-01-07T16:18:04.847146Z","waitlist":10}},{"kind":"closed","actor":"operator"}]');
INSERT INTO firstcome.events VALUES (7163570568382741416, 5, 6899274467792947723, 6156606719829435884, '2027-01-07 16:18:05.369344+00', '[{"kind":"reconciled","actor":"operator","final":{"issued":1,"cancelled":0,"waitlisted":1,"redeemed":0,"counter":1}}]');
INSERT INTO firstcome.events VALUES (5688200120996555278, 10, 1967886350625034979, 2118576075468530793, '2027-01-07 16:18:06.486931+00', '[{"kind":"configured","actor":"operator","seedHash":"4717b2c0ae53b7b6d2decafbc636b3c40c6b09c11632b61b4b03a576d6cb9580","spec":{"capacity":3,"waitlist":4,"drawAt":"2027-01-07T16:18:05.931398Z"}},{"kind":"drawn","actor":"operator","seed":"WHFKXFPIU7WLELABHA3CHU2YO7"},{"kind":"granted","actor":"operator","student":"entrant-2","ticket":3},{"kind":"granted","actor":"operator","student":"zoë","ticket":4},{"kind":"granted","actor":"operator","student":"entrant-1","ticket":1},{"kind":"waitlisted","actor":"operator","student":"entrant-5","ticket":8},{"kind":"waitlisted","actor":"operator","student":"entrant-3","ticket":5},{"kind":"waitlisted","actor":"operator","student":"entrant-4","ticket":7},{"kind":"waitlisted","actor":"operator","student":"josé","ticket":2},{"kind":"refused","actor":"operator","student":"김","ticket":6,"reason":"SoldOut"}]');
INSERT INTO firstcome.events VALUES (2602958013428344540, 3, 9035137045817597867, 8221956990883390924, '2027-01-07 16:18:07.947+00', '[{"kind":"configured","actor":"operator","spec":{"capacity":5,"coupon":{"validUntil":"2027-01-07T16:18:07.379385Z"}}}]');
INSERT INTO firstcome.migrations VALUES (1, '2027-01-07 16:17:51.645723+00');
INSERT INTO firstcome.migrations VALUES (2, '2027-01-07 16:17:51.645723+00');
INSERT INTO firstcome.migrations VALUES (3, '2027-01-07 16:17:51.645723+00');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (36, 'webhook', 9090060714241150049, 'josé', '', '2027-01-07 16:18:02.178433+00', '2027-01-07 16:18:08.769948+00', 1, '{"id":"msg_414d06b5b8dd149a_0_6","kind":"granted","at":"2027-01-07T16:18:02.178433Z","namespace":"default","name":"seats","title":"Seats","student":"josé","number":6,"email":"jose@example.edu"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (7, 'webhook', 9090060714241150049, '', '', '2027-01-07 16:17:59.012888+00', '2027-01-07 16:18:10.96438+00', 2, '{"id":"msg_64828829ec3d83f7_1_0","kind":"opened","at":"2027-01-07T16:17:59.012888Z","namespace":"default","name":"seats","title":"Seats"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (14, 'webhook', 1375074506309141018, '', '', '2027-01-07 16:17:59.849967+00', '2027-01-07 16:18:10.403494+00', 2, '{"id":"msg_7365ad661519acc1_1_0","kind":"opened","at":"2027-01-07T16:17:59.849967Z","namespace":"default","name":"no-pools"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (12, 'webhook', 7547353186415086323, '', '', '2027-01-07 16:17:59.657226+00', '2027-01-07 16:18:10.313246+00', 2, '{"id":"msg_4fb91a2be9eba131_1_0","kind":"opened","at":"2027-01-07T16:17:59.657226Z","namespace":"default","name":"roster-addresses"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (11, 'webhook', 5688200120996555278, '', '', '2027-01-07 16:17:59.685056+00', '2027-01-07 16:18:10.501291+00', 2, '{"id":"msg_59683c2f5e0359e8_1_0","kind":"opened","at":"2027-01-07T16:17:59.685056Z","namespace":"default","name":"draw-held"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (10, 'webhook', 7163570568382741416, '', '', '2027-01-07 16:17:59.412517+00', '2027-01-07 16:18:10.746699+00', 2, '{"id":"msg_42a186127a610f0b_1_0","kind":"opened","at":"2027-01-07T16:17:59.412517Z","namespace":"default","name":"closed"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (37, 'webhook', 2407606969809633777, 'josé', '', '2027-01-07 16:18:02.327367+00', '2027-01-07 16:18:08.982427+00', 1, '{"id":"msg_0133d9c31708dd35_0_1","kind":"granted","at":"2027-01-07T16:18:02.327367Z","namespace":"default","name":"duplicates","student":"josé","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (33, 'webhook', 9090060714241150049, 'reclaimed', '', '2027-01-07 16:18:02.142524+00', '2027-01-07 16:18:08.697339+00', 0, '{"id":"msg_06f073ec0ff70865_0_3","kind":"cancelled","at":"2027-01-07T16:18:02.142524Z","namespace":"default","name":"seats","title":"Seats","student":"reclaimed"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (34, 'webhook', 9090060714241150049, 'reclaimed', '', '2027-01-07 16:18:02.153292+00', '2027-01-07 16:18:08.697339+00', 0, '{"id":"msg_06db012164a00346_0_5","kind":"granted","at":"2027-01-07T16:18:02.153292Z","namespace":"default","name":"seats","title":"Seats","student":"reclaimed","number":5}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (38, 'webhook', 2407606969809633777, 'josé', '', '2027-01-07 16:18:02.341641+00', '2027-01-07 16:18:08.639631+00', 1, '{"id":"msg_6b940a1c1ed329e2_0_2","kind":"granted","at":"2027-01-07T16:18:02.341641Z","namespace":"default","name":"duplicates","student":"josé","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (35, 'webhook', 9090060714241150049, 'removed', '', '2027-01-07 16:18:02.160198+00', '2027-01-07 16:18:08.63437+00', 0, '{"id":"msg_7ec1f86934abb5bc_0_4","kind":"removed","at":"2027-01-07T16:18:02.160198Z","namespace":"default","name":"seats","title":"Seats","student":"removed"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (22, 'email', 9090060714241150049, 'josé', '', '2027-01-07 16:18:02.178433+00', '2027-01-07 16:18:11.146088+00', 2, '{"id":"msg_414d06b5b8dd149a_0_6","kind":"granted","at":"2027-01-07T16:18:02.178433Z","namespace":"default","name":"seats","title":"Seats","student":"josé","number":6,"code":"E42N7C35XP14","email":"jose@example.edu"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (15, 'email', 9090060714241150049, 'holder', '', '2027-01-07 16:18:01.995533+00', '2027-01-07 16:18:14.131958+00', 3, '{"id":"msg_48aac7ddfcce331f_0_1","kind":"granted","at":"2027-01-07T16:18:01.995533Z","namespace":"default","name":"seats","title":"Seats","student":"holder","number":1,"code":"XZ6K2RDTPDJS","email":"holder@example.edu","language":"ko"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (1, 'webhook', 897232753700497125, '', '', '2027-01-07 16:17:54.376907+00', '2027-01-07 16:18:08.88611+00', 3, '{"id":"msg_508005150a3cde4e_1_0","kind":"opened","at":"2027-01-07T16:17:54.376907Z","namespace":"default","name":"ai-lecture","title":"Special lecture on AI"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (8, 'webhook', 385262807340772188, '', '', '2027-01-07 16:17:59.215609+00', '2027-01-07 16:18:10.280685+00', 2, '{"id":"msg_4baf4528d952c1d7_1_0","kind":"opened","at":"2027-01-07T16:17:59.215609Z","namespace":"default","name":"queued"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (4, 'webhook', 518037633347438302, '', '', '2027-01-07 16:17:58.825932+00', '2027-01-07 16:18:10.89417+00', 2, '{"id":"msg_32cf764a15d5da7d_1_0","kind":"opened","at":"2027-01-07T16:17:58.825932Z","namespace":"default","name":"coupons"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (2, 'webhook', 6184974683238989495, '', '', '2027-01-07 16:17:58.5716+00', '2027-01-07 16:18:10.698353+00', 2, '{"id":"msg_2f004dcbe3856d25_1_0","kind":"opened","at":"2027-01-07T16:17:58.5716Z","namespace":"default","name":"roster-numbers"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (13, 'webhook', 4114249434074633416, '', '', '2027-01-07 16:17:59.75262+00', '2027-01-07 16:18:10.987595+00', 2, '{"id":"msg_549b6ad98a56a9a7_1_0","kind":"opened","at":"2027-01-07T16:17:59.75262Z","namespace":"default","name":"enrolled"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (17, 'webhook', 9090060714241150049, 'holder', '', '2027-01-07 16:18:01.995533+00', '2027-01-07 16:18:08.678185+00', 1, '{"id":"msg_48aac7ddfcce331f_0_1","kind":"granted","at":"2027-01-07T16:18:01.995533Z","namespace":"default","name":"seats","title":"Seats","student":"holder","number":1,"email":"holder@example.edu","language":"ko"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (19, 'webhook', 9090060714241150049, 'reclaimed', '', '2027-01-07 16:18:02.075618+00', '2027-01-07 16:18:08.697339+00', 1, '{"id":"msg_1f0890cae152b7d8_0_3","kind":"granted","at":"2027-01-07T16:18:02.075618Z","namespace":"default","name":"seats","title":"Seats","student":"reclaimed","number":3}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (3, 'webhook', 1889006762614243733, '', '', '2027-01-07 16:17:58.776043+00', '2027-01-07 16:18:10.75227+00', 2, '{"id":"msg_319734e27adf13e4_1_0","kind":"opened","at":"2027-01-07T16:17:58.776043Z","namespace":"default","name":"draw-pending"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (6, 'webhook', 2407606969809633777, '', '', '2027-01-07 16:17:59.010991+00', '2027-01-07 16:18:11.054644+00', 2, '{"id":"msg_196e448d41da950c_1_0","kind":"opened","at":"2027-01-07T16:17:59.010991Z","namespace":"default","name":"duplicates"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (5, 'webhook', 2602958013428344540, '', '', '2027-01-07 16:17:58.995621+00', '2027-01-07 16:18:10.28051+00', 2, '{"id":"msg_6f1b44385033ab03_1_0","kind":"opened","at":"2027-01-07T16:17:58.995621Z","namespace":"default","name":"expired"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (18, 'webhook', 9090060714241150049, 'cancelled', '', '2027-01-07 16:18:02.047584+00', '2027-01-07 16:18:08.747318+00', 1, '{"id":"msg_4e394af3460d8dd7_0_2","kind":"granted","at":"2027-01-07T16:18:02.047584Z","namespace":"default","name":"seats","title":"Seats","student":"cancelled","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (21, 'webhook', 9090060714241150049, 'cancelled', '', '2027-01-07 16:18:02.117858+00', '2027-01-07 16:18:08.747318+00', 0, '{"id":"msg_675e7412ec09081b_0_2","kind":"cancelled","at":"2027-01-07T16:18:02.117858Z","namespace":"default","name":"seats","title":"Seats","student":"cancelled"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (20, 'webhook', 9090060714241150049, 'removed', '', '2027-01-07 16:18:02.107033+00', '2027-01-07 16:18:08.63437+00', 1, '{"id":"msg_494b6401deb16b75_0_4","kind":"granted","at":"2027-01-07T16:18:02.107033Z","namespace":"default","name":"seats","title":"Seats","student":"removed","number":4}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (9, 'webhook', 8346872607074785306, '', '', '2027-01-07 16:17:59.356528+00', '2027-01-07 16:18:10.83345+00', 2, '{"id":"msg_5eb4f1f9f5bc5383_1_0","kind":"opened","at":"2027-01-07T16:17:59.356528Z","namespace":"default","name":"pools"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (98, 'webhook', 5688200120996555278, 'entrant-5', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:08.676601+00', 1, '{"id":"msg_1b4f5635a75852e3_5_8","kind":"waitlisted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"entrant-5"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (99, 'webhook', 5688200120996555278, 'entrant-3', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:08.792923+00', 1, '{"id":"msg_1b4f5635a75852e3_6_5","kind":"waitlisted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"entrant-3"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (100, 'webhook', 5688200120996555278, 'entrant-4', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:09.039119+00', 1, '{"id":"msg_1b4f5635a75852e3_7_7","kind":"waitlisted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"entrant-4"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (101, 'webhook', 5688200120996555278, 'josé', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:09.093639+00', 1, '{"id":"msg_1b4f5635a75852e3_8_2","kind":"waitlisted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"josé"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (102, 'webhook', 5688200120996555278, '김', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:09.085167+00', 1, '{"id":"msg_1b4f5635a75852e3_9_6","kind":"refused","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"김","reason":"SoldOut"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (50, 'webhook', 385262807340772188, 'consumed', '', '2027-01-07 16:18:02.392914+00', '2027-01-07 16:18:08.728249+00', 1, '{"id":"msg_485e7c3d2c8cd041_0_1","kind":"granted","at":"2027-01-07T16:18:02.392914Z","namespace":"default","name":"queued","student":"consumed","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (97, 'webhook', 5688200120996555278, 'entrant-1', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:08.777825+00', 1, '{"id":"msg_1b4f5635a75852e3_4_1","kind":"granted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"entrant-1","number":3}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (96, 'webhook', 5688200120996555278, 'zoë', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:08.891892+00', 1, '{"id":"msg_1b4f5635a75852e3_3_4","kind":"granted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"zoë","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (95, 'webhook', 5688200120996555278, 'entrant-2', '', '2027-01-07 16:18:06.486931+00', '2027-01-07 16:18:09.020798+00', 1, '{"id":"msg_1b4f5635a75852e3_2_3","kind":"granted","at":"2027-01-07T16:18:06.486931Z","namespace":"default","name":"draw-held","student":"entrant-2","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (52, 'webhook', 2407606969809633777, '20270001 ', '', '2027-01-07 16:18:02.368296+00', '2027-01-07 16:18:08.732647+00', 1, '{"id":"msg_1c2a3399223d5b8d_0_4","kind":"granted","at":"2027-01-07T16:18:02.368296Z","namespace":"default","name":"duplicates","student":"20270001 ","number":4}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (51, 'webhook', 2407606969809633777, '20270001', '', '2027-01-07 16:18:02.353101+00', '2027-01-07 16:18:08.700098+00', 1, '{"id":"msg_4c750124ba86f4ea_0_3","kind":"granted","at":"2027-01-07T16:18:02.353101Z","namespace":"default","name":"duplicates","student":"20270001","number":3}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (53, 'email', 8346872607074785306, 'junior-4', '', '2027-01-07 16:18:04.655148+00', '2027-01-07 16:18:09.414654+00', 1, '{"id":"msg_54658ea67e6213e5_0_5","kind":"waitlisted","at":"2027-01-07T16:18:04.655148Z","namespace":"default","name":"pools","student":"junior-4","email":"junior-4@example.edu"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (111, 'webhook', 2602958013428344540, 'holder', '', '2027-01-07 16:18:07.365286+00', '2027-01-07 16:18:07.440141+00', 0, '{"id":"msg_721a42524824e5cc_0_1","kind":"granted","at":"2027-01-07T16:18:07.365286Z","namespace":"default","name":"expired","student":"holder","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (113, 'webhook', 518037633347438302, 'unredeemed', '', '2027-01-07 16:18:07.2777+00', '2027-01-07 16:18:07.453638+00', 0, '{"id":"msg_583038908203283d_0_1","kind":"granted","at":"2027-01-07T16:18:07.2777Z","namespace":"default","name":"coupons","student":"unredeemed","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (114, 'webhook', 518037633347438302, 'redeemed-without-key', '', '2027-01-07 16:18:07.293612+00', '2027-01-07 16:18:07.453638+00', 0, '{"id":"msg_2d9712d631b0a368_0_2","kind":"granted","at":"2027-01-07T16:18:07.293612Z","namespace":"default","name":"coupons","student":"redeemed-without-key","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (115, 'webhook', 518037633347438302, 'undone', '', '2027-01-07 16:18:07.329212+00', '2027-01-07 16:18:07.453638+00', 0, '{"id":"msg_254a8e9ecbc92b0e_0_3","kind":"granted","at":"2027-01-07T16:18:07.329212Z","namespace":"default","name":"coupons","student":"undone","number":3}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (93, 'webhook', 7163570568382741416, '', '', '2027-01-07 16:18:05.295794+00', '2027-01-07 16:18:10.746699+00', 0, '{"id":"msg_5570a9314d3765ec_1_0","kind":"closed","at":"2027-01-07T16:18:05.295794Z","namespace":"default","name":"closed"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (66, 'webhook', 8346872607074785306, 'junior-3', '', '2027-01-07 16:18:04.645891+00', '2027-01-07 16:18:09.033098+00', 1, '{"id":"msg_088cc105e521177f_0_4","kind":"waitlisted","at":"2027-01-07T16:18:04.645891Z","namespace":"default","name":"pools","student":"junior-3"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (71, 'webhook', 8346872607074785306, 'junior-3', '', '2027-01-07 16:18:04.686917+00', '2027-01-07 16:18:09.033098+00', 0, '{"id":"msg_4017e7ae7135da4c_1_4","kind":"promoted","at":"2027-01-07T16:18:04.686917Z","namespace":"default","name":"pools","student":"junior-3","number":4}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (65, 'webhook', 8346872607074785306, 'junior-2', '', '2027-01-07 16:18:04.63726+00', '2027-01-07 16:18:08.946603+00', 1, '{"id":"msg_1efd32f0e4d73859_0_3","kind":"granted","at":"2027-01-07T16:18:04.63726Z","namespace":"default","name":"pools","student":"junior-2","number":3}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (63, 'webhook', 8346872607074785306, 'senior-1', '', '2027-01-07 16:18:04.628347+00', '2027-01-07 16:18:08.878701+00', 1, '{"id":"msg_30c03445a58eb84a_0_1","kind":"granted","at":"2027-01-07T16:18:04.628347Z","namespace":"default","name":"pools","student":"senior-1","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (64, 'webhook', 8346872607074785306, 'junior-1', '', '2027-01-07 16:18:04.632663+00', '2027-01-07 16:18:08.646219+00', 1, '{"id":"msg_215a886874e80f17_0_2","kind":"granted","at":"2027-01-07T16:18:04.632663Z","namespace":"default","name":"pools","student":"junior-1","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (70, 'webhook', 8346872607074785306, 'junior-1', '', '2027-01-07 16:18:04.686917+00', '2027-01-07 16:18:08.646219+00', 0, '{"id":"msg_4017e7ae7135da4c_0_2","kind":"cancelled","at":"2027-01-07T16:18:04.686917Z","namespace":"default","name":"pools","student":"junior-1"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (67, 'webhook', 8346872607074785306, 'junior-4', '', '2027-01-07 16:18:04.655148+00', '2027-01-07 16:18:08.919693+00', 1, '{"id":"msg_54658ea67e6213e5_0_5","kind":"waitlisted","at":"2027-01-07T16:18:04.655148Z","namespace":"default","name":"pools","student":"junior-4","email":"junior-4@example.edu"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (68, 'webhook', 8346872607074785306, 'senior-2', '', '2027-01-07 16:18:04.665437+00', '2027-01-07 16:18:08.628797+00', 1, '{"id":"msg_72114657f177f97a_0_6","kind":"waitlisted","at":"2027-01-07T16:18:04.665437Z","namespace":"default","name":"pools","student":"senior-2"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (94, 'webhook', 7163570568382741416, 'waiter', '', '2027-01-07 16:18:05.295794+00', '2027-01-07 16:18:08.920514+00', 0, '{"id":"msg_5570a9314d3765ec_1_2","kind":"still_waiting","at":"2027-01-07T16:18:05.295794Z","namespace":"default","name":"closed","student":"waiter"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (69, 'webhook', 8346872607074785306, 'junior-5', '', '2027-01-07 16:18:04.674083+00', '2027-01-07 16:18:09.000542+00', 1, '{"id":"msg_13e647c2c8527ee5_0_7","kind":"waitlisted","at":"2027-01-07T16:18:04.674083Z","namespace":"default","name":"pools","student":"junior-5"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (77, 'webhook', 4114249434074633416, 'holder', '', '2027-01-07 16:18:04.712314+00', '2027-01-07 16:18:08.742503+00', 1, '{"id":"msg_2a762fc2136ace3d_0_1","kind":"granted","at":"2027-01-07T16:18:04.712314Z","namespace":"default","name":"enrolled","student":"holder","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (89, 'webhook', 1375074506309141018, 'senior', '', '2027-01-07 16:18:04.793031+00', '2027-01-07 16:18:08.664968+00', 1, '{"id":"msg_4b6ee196eb655872_0_3","kind":"waitlisted","at":"2027-01-07T16:18:04.793031Z","namespace":"default","name":"no-pools","student":"senior"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (41, 'webhook', 7547353186415086323, 'Ana@Example.edu', '', '2027-01-07 16:18:02.279272+00', '2027-01-07 16:18:08.760606+00', 1, '{"id":"msg_55bc9c6e5dd6e036_0_1","kind":"granted","at":"2027-01-07T16:18:02.279272Z","namespace":"default","name":"roster-addresses","student":"Ana@Example.edu","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (39, 'webhook', 6184974683238989495, '00270001', '', '2027-01-07 16:18:02.229043+00', '2027-01-07 16:18:08.766054+00', 1, '{"id":"msg_19addcb67c86224f_0_1","kind":"granted","at":"2027-01-07T16:18:02.229043Z","namespace":"default","name":"roster-numbers","student":"00270001","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (40, 'webhook', 6184974683238989495, '20270002', '', '2027-01-07 16:18:02.246549+00', '2027-01-07 16:18:08.698529+00', 1, '{"id":"msg_5cd6790d1df2f378_0_2","kind":"granted","at":"2027-01-07T16:18:02.246549Z","namespace":"default","name":"roster-numbers","student":"20270002","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (81, 'webhook', 4114249434074633416, 'enrolled-2', '', '2027-01-07 16:18:04.760844+00', '2027-01-07 16:18:08.680859+00', 1, '{"id":"msg_28032b5afde6ead2_0_5","kind":"waitlisted","at":"2027-01-07T16:18:04.760844Z","namespace":"default","name":"enrolled","student":"enrolled-2"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (42, 'webhook', 7547353186415086323, 'zoë@example.edu', '', '2027-01-07 16:18:02.296329+00', '2027-01-07 16:18:08.727025+00', 1, '{"id":"msg_6ca8d76e65c766be_0_2","kind":"granted","at":"2027-01-07T16:18:02.296329Z","namespace":"default","name":"roster-addresses","student":"zoë@example.edu","number":2}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (85, 'webhook', 7163570568382741416, 'holder', '', '2027-01-07 16:18:04.808317+00', '2027-01-07 16:18:08.666447+00', 1, '{"id":"msg_3eedff9e41b32428_0_1","kind":"granted","at":"2027-01-07T16:18:04.808317Z","namespace":"default","name":"closed","student":"holder","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (86, 'webhook', 7163570568382741416, 'waiter', '', '2027-01-07 16:18:04.833419+00', '2027-01-07 16:18:08.920514+00', 1, '{"id":"msg_132ad2779c1f0233_0_2","kind":"waitlisted","at":"2027-01-07T16:18:04.833419Z","namespace":"default","name":"closed","student":"waiter"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (87, 'webhook', 1375074506309141018, 'holder', '', '2027-01-07 16:18:04.774576+00', '2027-01-07 16:18:08.984464+00', 1, '{"id":"msg_108428693ce27f92_0_1","kind":"granted","at":"2027-01-07T16:18:04.774576Z","namespace":"default","name":"no-pools","student":"holder","number":1}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (88, 'webhook', 1375074506309141018, 'junior', '', '2027-01-07 16:18:04.784621+00', '2027-01-07 16:18:08.855414+00', 1, '{"id":"msg_53be4e9078272041_0_2","kind":"waitlisted","at":"2027-01-07T16:18:04.784621Z","namespace":"default","name":"no-pools","student":"junior"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (80, 'webhook', 4114249434074633416, 'enrolled-1', '', '2027-01-07 16:18:04.748849+00', '2027-01-07 16:18:08.774223+00', 1, '{"id":"msg_37c3ca432075f81a_0_4","kind":"waitlisted","at":"2027-01-07T16:18:04.748849Z","namespace":"default","name":"enrolled","student":"enrolled-1"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (79, 'webhook', 4114249434074633416, 'waiter-2', '', '2027-01-07 16:18:04.741258+00', '2027-01-07 16:18:08.985552+00', 1, '{"id":"msg_233e1086d673c7ba_0_3","kind":"waitlisted","at":"2027-01-07T16:18:04.741258Z","namespace":"default","name":"enrolled","student":"waiter-2"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (78, 'webhook', 4114249434074633416, 'waiter-1', '', '2027-01-07 16:18:04.72827+00', '2027-01-07 16:18:09.054745+00', 1, '{"id":"msg_399bcdb88d57310f_0_2","kind":"waitlisted","at":"2027-01-07T16:18:04.72827Z","namespace":"default","name":"enrolled","student":"waiter-1"}');
INSERT INTO firstcome.outbox OVERRIDING SYSTEM VALUE VALUES (119, 'webhook', 518037633347438302, 'redeemed', '', '2027-01-07 16:18:07.983038+00', '2027-01-07 16:18:08.08611+00', 0, '{"id":"msg_36c39597ba4ae421_0_4","kind":"granted","at":"2027-01-07T16:18:07.983038Z","namespace":"default","name":"coupons","student":"redeemed","number":4}');
INSERT INTO firstcome.roster_uses VALUES (6184974683238989495, '5e2336c13366c29d4926babd95de1b60');
INSERT INTO firstcome.roster_uses VALUES (7547353186415086323, '71e5519726b4df54bf399dd7a4c59714');
INSERT INTO firstcome.rosters VALUES ('5e2336c13366c29d4926babd95de1b60', '{00270001,20270002,20270003}');
INSERT INTO firstcome.rosters VALUES ('71e5519726b4df54bf399dd7a4c59714', '{Ana@Example.edu,ben@example.edu,zoë@example.edu}');
INSERT INTO firstcome.settings VALUES ('FIRSTCOME_STUDENT_CLAIM', 'sub');
INSERT INTO firstcome.waitlist_blocks VALUES (8346872607074785306, 8, 0, 3);
INSERT INTO firstcome.waitlist_blocks VALUES (8346872607074785306, 14, 0, 3);
INSERT INTO firstcome.waitlist_blocks VALUES (4114249434074633416, 8, 0, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (4114249434074633416, 14, 0, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (4114249434074633416, 8, -1, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (4114249434074633416, 14, -1, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (1375074506309141018, 8, 0, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (1375074506309141018, 14, 0, 2);
INSERT INTO firstcome.waitlist_blocks VALUES (7163570568382741416, 8, 0, 1);
INSERT INTO firstcome.waitlist_blocks VALUES (7163570568382741416, 14, 0, 1);
INSERT INTO firstcome.waitlist_blocks VALUES (5688200120996555278, 8, 0, 4);
INSERT INTO firstcome.waitlist_blocks VALUES (5688200120996555278, 14, 0, 4);
SELECT pg_catalog.setval('firstcome.outbox_serial_seq', 120, true);
ALTER TABLE ONLY firstcome.campaigns
    ADD CONSTRAINT campaigns_id UNIQUE (id);
ALTER TABLE ONLY firstcome.campaigns
    ADD CONSTRAINT campaigns_key PRIMARY KEY (namespace, name);
ALTER TABLE ONLY firstcome.channels
    ADD CONSTRAINT channels_key PRIMARY KEY (name);
ALTER TABLE ONLY firstcome.claims
    ADD CONSTRAINT claims_one_per_student PRIMARY KEY (campaign_id, student, replaced_by);
ALTER TABLE ONLY firstcome.cursors
    ADD CONSTRAINT cursors_key PRIMARY KEY (channel, campaign_id);
ALTER TABLE ONLY firstcome.devices
    ADD CONSTRAINT devices_key PRIMARY KEY (student, id);
ALTER TABLE ONLY firstcome.devices
    ADD CONSTRAINT devices_one_owner UNIQUE (token);
ALTER TABLE ONLY firstcome.events
    ADD CONSTRAINT events_position PRIMARY KEY (campaign_id, seq);
ALTER TABLE ONLY firstcome.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY firstcome.outbox
    ADD CONSTRAINT outbox_key PRIMARY KEY (campaign_id, student, channel, device, serial);
ALTER TABLE ONLY firstcome.roster_uses
    ADD CONSTRAINT roster_uses_key PRIMARY KEY (campaign_id, digest);
ALTER TABLE ONLY firstcome.rosters
    ADD CONSTRAINT rosters_key PRIMARY KEY (digest);
ALTER TABLE ONLY firstcome.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);
ALTER TABLE ONLY firstcome.waitlist_blocks
    ADD CONSTRAINT waitlist_blocks_key PRIMARY KEY (campaign_id, bits, block);
CREATE INDEX campaigns_due ON firstcome.campaigns USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE UNIQUE INDEX claims_code ON firstcome.claims USING btree (code) WHERE (code IS NOT NULL);
CREATE INDEX claims_entered ON firstcome.claims USING btree (campaign_id, place, student) WHERE (state = 'entered'::text);
CREATE INDEX claims_waiting ON firstcome.claims USING btree (campaign_id, place) WHERE (state = 'waitlisted'::text);
CREATE INDEX claims_waiting_by_kind ON firstcome.claims USING btree (campaign_id, kind, place) WHERE (state = 'waitlisted'::text);
CREATE INDEX outbox_due ON firstcome.outbox USING btree (channel, due_at, serial) WHERE (attempts >= 0);
CREATE INDEX roster_uses_digest ON firstcome.roster_uses USING btree (digest);
CREATE TRIGGER campaigns_never_oversold AFTER UPDATE ON firstcome.campaigns FOR EACH ROW WHEN (((new.issued > old.issued) AND (new.issued > new.capacity))) EXECUTE FUNCTION firstcome.refuse_oversell();
ALTER TABLE ONLY firstcome.roster_uses
    ADD CONSTRAINT roster_uses_roster FOREIGN KEY (digest) REFERENCES firstcome.rosters(digest);
