"""The ledger's tables on PostgreSQL, by format. A released migration never changes.

They have the columns that `migrations.py` describes, in the same order, and a test holds that.
"""

_THIRD = r"""
CREATE SCHEMA IF NOT EXISTS ladder;
-- Compared byte by byte, as SQLite does, whatever the database's own collation is.
CREATE DOMAIN utf8 AS text COLLATE "C";
-- `copied` marks the history that `ladder migrate` brought here.
CREATE TABLE format (version bigint NOT NULL, copied text);
INSERT INTO format VALUES (0, NULL);

CREATE TABLE chains (
    id bigserial, registry utf8 NOT NULL, task_class utf8 NOT NULL, fingerprint utf8 NOT NULL,
    kind utf8 NOT NULL, batch utf8 NOT NULL, key utf8, mode utf8, created_at float8 NOT NULL,
    origin utf8, owner utf8, holder utf8, pruned boolean NOT NULL,
    superseded boolean NOT NULL DEFAULT FALSE, question utf8, stale utf8,
    rechecked boolean NOT NULL DEFAULT FALSE, covered boolean NOT NULL DEFAULT FALSE,
    reads utf8 NOT NULL DEFAULT '[]', content utf8, output utf8, output_root utf8, replaces utf8,
    home utf8, PRIMARY KEY (id)
);
CREATE UNIQUE INDEX chains_by_key ON chains (batch, key) WHERE key IS NOT NULL AND NOT superseded;
CREATE INDEX chains_owned ON chains (owner) WHERE owner IS NOT NULL;
CREATE INDEX chains_superseded ON chains (batch, key) WHERE superseded;
CREATE TABLE dispatches (
    chain_id bigint, seq bigint, id utf8 NOT NULL, parent_id utf8, tier utf8 NOT NULL,
    tier_cost utf8 NOT NULL, created_at float8 NOT NULL, status utf8 NOT NULL, failure utf8,
    stop_reason utf8, reasons utf8 NOT NULL, bundle utf8, cause utf8, cause_reasons utf8 NOT NULL,
    quote bigint NOT NULL, forced boolean NOT NULL, reference boolean NOT NULL DEFAULT FALSE,
    provider_batch utf8, lane_settings utf8, sampled boolean NOT NULL DEFAULT FALSE,
    shelved boolean NOT NULL DEFAULT FALSE, overruled boolean NOT NULL DEFAULT FALSE,
    applied_to utf8, branch utf8, PRIMARY KEY (chain_id, seq)
);
CREATE UNIQUE INDEX dispatches_by_id ON dispatches (id);
CREATE INDEX dispatches_staged ON dispatches (chain_id) WHERE bundle = 'staged';
CREATE INDEX dispatches_held ON dispatches (chain_id) WHERE status = 'needs_review';
CREATE INDEX dispatches_out ON dispatches (provider_batch) WHERE provider_batch IS NOT NULL;
CREATE TABLE tasks (
    chain_id bigint, seq bigint, body utf8 NOT NULL, PRIMARY KEY (chain_id, seq)
);
CREATE TABLE attempts (
    chain_id bigint, seq bigint, dispatch_id utf8 NOT NULL, number bigint NOT NULL, tier_cost utf8,
    lane utf8, verdict utf8, failure utf8, checks_passed bigint NOT NULL,
    unmet_checks utf8 NOT NULL, weight utf8, reasons utf8 NOT NULL, text utf8, patch bytea,
    changed_files utf8 NOT NULL DEFAULT '[]', confidence float8, agreed bigint NOT NULL DEFAULT 0,
    field_confidence utf8, model utf8, PRIMARY KEY (chain_id, seq)
);
CREATE TABLE calls (
    chain_id bigint, seq bigint, dispatch_id utf8 NOT NULL, attempt bigint NOT NULL,
    role utf8 NOT NULL, tier utf8 NOT NULL, provider utf8 NOT NULL, model utf8 NOT NULL,
    fallback boolean NOT NULL, reserved bigint NOT NULL, started_at float8 NOT NULL, outcome utf8,
    cost bigint NOT NULL, estimated boolean NOT NULL, input_tokens bigint NOT NULL,
    cached_input_tokens bigint NOT NULL, output_tokens bigint NOT NULL, tool_calls bigint NOT NULL,
    seconds float8 NOT NULL, prices utf8 NOT NULL, accepted boolean NOT NULL,
    unverified boolean NOT NULL, cache_saved bigint NOT NULL DEFAULT 0,
    batched boolean NOT NULL DEFAULT FALSE, who utf8, host utf8, PRIMARY KEY (chain_id, seq)
);
CREATE TABLE notes (
    chain_id bigint, seq bigint, dispatch_id utf8 NOT NULL, kind utf8 NOT NULL,
    detail utf8 NOT NULL, who utf8, at float8 NOT NULL, PRIMARY KEY (chain_id, seq)
);
CREATE TABLE days (
    day utf8, spent bigint NOT NULL, held bigint NOT NULL, estimated bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (day)
);
CREATE TABLE cooldowns (
    scope utf8, account utf8, failure utf8 NOT NULL, reason utf8 NOT NULL, until float8 NOT NULL,
    started_at float8 NOT NULL DEFAULT 0, PRIMARY KEY (scope, account)
);
CREATE TABLE audits (
    chain_id bigint, correct boolean NOT NULL, who utf8 NOT NULL, at float8 NOT NULL,
    PRIMARY KEY (chain_id)
);
CREATE TABLE outputs (
    path utf8, sha256 utf8 NOT NULL, pruned_answers bigint NOT NULL DEFAULT 0, chain_id bigint,
    batch utf8, cells utf8, PRIMARY KEY (path)
);
CREATE TABLE corrected_tables (path utf8, sha256 utf8 NOT NULL, PRIMARY KEY (path));
CREATE TABLE strikes (
    chain_id bigint, lane utf8 NOT NULL, settings utf8 NOT NULL, counts boolean NOT NULL,
    outage utf8, at float8 NOT NULL DEFAULT 0, in_a_row bigint NOT NULL DEFAULT 1,
    PRIMARY KEY (chain_id)
);
CREATE TABLE unannounced (
    dispatch_id utf8, owner utf8 NOT NULL, PRIMARY KEY (dispatch_id)
);
CREATE TABLE transcripts (
    chain_id bigint, seq bigint, dispatch_id utf8 NOT NULL, attempt bigint NOT NULL,
    lane utf8 NOT NULL, text utf8 NOT NULL, PRIMARY KEY (chain_id, seq)
);
CREATE TABLE provider_batches (
    token utf8, batch utf8 NOT NULL, lane utf8 NOT NULL, account utf8 NOT NULL,
    discount utf8 NOT NULL, prices utf8 NOT NULL, owner utf8, stage utf8 NOT NULL,
    requests bigint NOT NULL, sent_at float8 NOT NULL, file_id utf8, remote_id utf8,
    tokens bigint NOT NULL DEFAULT 0, was_too_large boolean NOT NULL DEFAULT FALSE,
    PRIMARY KEY (token)
);
CREATE TABLE batched_money (
    held bigint NOT NULL
);
CREATE TABLE files (
    sha256 utf8, is_text boolean NOT NULL, content bytea NOT NULL, PRIMARY KEY (sha256)
);
CREATE TABLE file_uses (
    chain_id bigint, sha256 utf8, PRIMARY KEY (chain_id, sha256)
);
CREATE TABLE unfiled (
    dispatch_id utf8, chain_id bigint NOT NULL, place utf8, PRIMARY KEY (place, dispatch_id)
);
CREATE TABLE running (
    key utf8, work utf8 NOT NULL, PRIMARY KEY (key)
);
CREATE TABLE jobs (
    key utf8, revision bigint NOT NULL, parent utf8, file utf8, links utf8, PRIMARY KEY (key)
);
CREATE TABLE steps (
    id bigserial, batch utf8 NOT NULL, digest utf8 NOT NULL, question utf8 NOT NULL, body utf8,
    PRIMARY KEY (id), UNIQUE (batch, digest)
);
CREATE TABLE step_files (
    step bigint, sha256 utf8, PRIMARY KEY (step, sha256)
);
CREATE TABLE job_rows (
    batch utf8, key utf8, position bigint, data utf8, digest utf8, fingerprint utf8,
    attached utf8 NOT NULL DEFAULT '', step bigint, skipped utf8, listed_at float8 NOT NULL,
    PRIMARY KEY (batch, key)
);
CREATE TABLE labels (
    id bigserial, chain_id bigint NOT NULL, seq bigint NOT NULL, dispatch_id utf8 NOT NULL,
    source utf8 NOT NULL, text utf8, trusted boolean NOT NULL, origin utf8, made_in utf8,
    at float8 NOT NULL, PRIMARY KEY (id), UNIQUE (chain_id, seq)
);
CREATE INDEX labels_by_people ON labels (chain_id) WHERE source = 'person';
CREATE TABLE claims (
    id bigserial, batch utf8 NOT NULL, method utf8 NOT NULL, tier utf8 NOT NULL,
    lane utf8 NOT NULL, model utf8, question utf8, compare utf8 NOT NULL, match float8,
    confidence float8, ended utf8, started_at float8 NOT NULL, updated_at float8 NOT NULL,
    details utf8 NOT NULL, PRIMARY KEY (id)
);
CREATE TABLE claim_rows (
    chain_id bigint, claim_id bigint NOT NULL, rank bigint, dispatch_id utf8 NOT NULL,
    attempt bigint, state utf8 NOT NULL, sampled boolean NOT NULL, matched boolean, risk float8,
    chance float8, coin float8, kept boolean, PRIMARY KEY (chain_id)
);
CREATE INDEX claim_rows_by_claim ON claim_rows (claim_id, rank);
INSERT INTO batched_money VALUES (0);

-- What the store's queries call: three of SQLite's own functions, and those of `sqlite.py`.
CREATE FUNCTION readable(body text) RETURNS json IMMUTABLE LANGUAGE sql
RETURN replace(body, '\u0000', '\ufdd00')::json;
CREATE FUNCTION json_each(list text) RETURNS TABLE (value text) IMMUTABLE LANGUAGE sql
AS $$ SELECT json_array_elements_text(readable(list)) $$;
CREATE FUNCTION json_extract(body text, path text) RETURNS text IMMUTABLE LANGUAGE sql
RETURN readable(body) #>> ARRAY[btrim(path, '$.[]')];
CREATE FUNCTION json_extract(body text, a text, b text, c text) RETURNS text STABLE LANGUAGE sql
RETURN json_build_array(
    readable(body) -> substr(a, 3), readable(body) -> substr(b, 3), readable(body) -> substr(c, 3)
)::text;
CREATE FUNCTION utc_day(moment float8) RETURNS text STABLE LANGUAGE sql
RETURN to_char(to_timestamp(moment) AT TIME ZONE 'UTC', 'YYYY-MM-DD');
CREATE FUNCTION holds(whole text, wanted text) RETURNS boolean IMMUTABLE LANGUAGE sql
RETURN strpos(lower(whole COLLATE "default"), lower(wanted COLLATE "default")) > 0;
CREATE FUNCTION holds(whole bytea, wanted text) RETURNS boolean STABLE LANGUAGE sql
RETURN holds(convert_from(whole, 'UTF8'), wanted);
CREATE FUNCTION task_holds(body text, wanted text) RETURNS boolean STABLE LANGUAGE sql
RETURN EXISTS (
    SELECT FROM jsonb_path_query(readable(body)::jsonb - 'cwd', 'strict $.**') AS part
    WHERE jsonb_typeof(part) = 'string' AND holds(part #>> '{}', wanted));
"""
POSTGRES_MIGRATIONS = {3: _THIRD}
