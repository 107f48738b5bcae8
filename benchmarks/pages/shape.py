"""What a grown workspace holds: two years of use, in proportion to its threads.

A thread has ten messages, and ten records drawn from them. A subject has about ten threads, far
apart on the disk, and the heavy one has a hundredth of all. Ids are worked out from a row's
number, so that rows can name each other without a join. The newest rows, and the heavy subject's
oldest, are alike at every size, so that a page shows the same kinds of things.
"""

HEAVY, TYPICAL = "person-0", "person-9"
SAMPLES = 20_000

# `t` numbers a thread, `n` a record or a message, and `slot` is the place of that in its thread.
SOURCES = f"""
CREATE OR REPLACE FUNCTION pg_temp.ms(n bigint, days int) RETURNS bigint IMMUTABLE
    RETURN {{now}} - 3600000 - ({{threads}} * 10 - n) * days * 8640000 / {{threads}};
CREATE OR REPLACE FUNCTION pg_temp.at(n bigint, days int = 730) RETURNS timestamptz IMMUTABLE
    RETURN to_timestamp(pg_temp.ms(n, days) / 1000::float8);
CREATE OR REPLACE FUNCTION pg_temp.id(kind int, n bigint, days int = 730) RETURNS uuid IMMUTABLE
    RETURN encode(
        int8send((pg_temp.ms(n, days) << 16) + 28672 + kind) || '\\x80{{salt}}'::bytea
            || int4send(n::int),
        'hex'
    )::uuid;
CREATE OR REPLACE FUNCTION pg_temp.checkpoint(thread uuid, name text) RETURNS uuid STABLE
    RETURN encode(
        substr(sha256(('["' || thread || '","","' || name || '"]')::bytea), 1, 16), 'hex'
    )::uuid;

DROP TABLE IF EXISTS pg_temp.threads, pg_temp.facts CASCADE;
CREATE TEMP TABLE threads AS
SELECT t, person, pg_temp.id(1, person) AS subject, pg_temp.id(2, t * 10) AS thread,
    'chat-' || t AS thread_name, pg_temp.at(t * 10) AS began, '{{agent}}'::uuid AS agent,
    t % 200 = 13 AS waits,
    CASE WHEN person = 0 THEN 'preference_' || t ELSE (ARRAY[
        'home_city', 'employer', 'seat', 'airline', 'diet', 'language', 'currency', 'hotel',
        'car', 'drink', 'newspaper', 'sport'
    ])[(t / ({{subjects}} - 1) + person) % 12 + 1] END AS profile_key
FROM generate_series(0, {{threads}} - 1) t,
    LATERAL (
        SELECT CASE WHEN t < 20 OR ({{threads}} - t) % 101 = 0 THEN 0
            ELSE 1 + t % ({{subjects}} - 1) END
    ) owner (person);
ANALYZE threads;

CREATE TEMP TABLE facts AS
SELECT n, t, slot, subject, thread, thread_name, agent, profile_key,
    pg_temp.id(3, n) AS message, pg_temp.id(4, n) AS record, pg_temp.at(n) AS at,
    CASE WHEN n IN (72, 73) THEN -1 ELSE n % {SAMPLES} END AS sample,
    CASE
        WHEN slot = 0 THEN 'superseded'
        WHEN slot = 5 AND t % 10 = 1 THEN 'expired'
        WHEN slot = 5 AND t % 20 = 2 THEN 'retracted'
        WHEN slot = 5 AND t % 200 = 3 THEN 'proposed'
        WHEN slot = 5 AND t % 200 = 4 THEN 'scheduled'
        WHEN slot = 6 AND t % 10 = 5 THEN 'corrected'
        WHEN slot = 7 AND t % 100 = 9 THEN 'pinned'
        WHEN slot = 7 AND t % 500 = 11 THEN 'shared'
        WHEN slot = 9 AND t % 200 = 7 THEN 'rival'
        WHEN slot = 9 AND t % 50 = 7 THEN 'overruled'
        ELSE ''
    END AS fate
FROM threads, generate_series(0, 9) slot, LATERAL (SELECT t * 10 + slot) number (n)
ORDER BY n;
ANALYZE facts;

CREATE TEMP VIEW steps AS
SELECT threads.*, step, '\\x{{state}}'::bytea AS state, '\\x{{question}}'::bytea AS question
FROM threads, generate_series(1, 3) step;

CREATE TEMP VIEW work AS
SELECT threads.*, pg_temp.id(5, t / 2 * 20) AS task, pg_temp.id(6, t * 10) AS operation,
    CASE WHEN t % 200 = 17 THEN 'unknown' WHEN t % 20 = 3 THEN 'failed' ELSE 'succeeded' END
        AS outcome,
    CASE WHEN t % 200 = 18 THEN 'waiting' WHEN t % 40 = 2 THEN 'failed'
        WHEN t % 100 = 4 THEN 'running' ELSE 'completed' END AS status
FROM threads;
"""
