"""The ledger's tables. A released migration never changes: add another to the end."""

APPLICATION_ID = int.from_bytes(b"LADR")

# Every record of a chain is keyed by (chain_id, seq), so a chain's rows lie together and new
# chains append. Money is in nanodollars, times in Unix seconds, days in UTC.
_FIRST = """
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX chains_by_key ON chains (batch, key) WHERE key IS NOT NULL AND NOT superseded;
CREATE INDEX chains_owned ON chains (owner) WHERE owner IS NOT NULL;

CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
CREATE UNIQUE INDEX dispatches_by_id ON dispatches (id);
CREATE INDEX dispatches_staged ON dispatches (chain_id) WHERE bundle = 'staged';
CREATE INDEX dispatches_held ON dispatches (chain_id) WHERE status = 'needs_review';

CREATE TABLE tasks (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);

CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB,
    PRIMARY KEY (chain_id, seq)
);

CREATE TABLE calls (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, role TEXT NOT NULL, tier TEXT NOT NULL,
    provider TEXT NOT NULL, model TEXT NOT NULL, fallback INTEGER NOT NULL,
    reserved INTEGER NOT NULL, started_at REAL NOT NULL, outcome TEXT, cost INTEGER NOT NULL,
    estimated INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL, seconds REAL NOT NULL, prices TEXT NOT NULL,
    accepted INTEGER NOT NULL, unverified INTEGER NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;

CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;

-- Running totals, so that checking a budget does not add up the day's calls.
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL)
WITHOUT ROWID;
CREATE TRIGGER call_reserved AFTER INSERT ON calls BEGIN
    INSERT INTO days
    VALUES (date(new.started_at, 'unixepoch'), new.cost, (new.outcome IS NULL) * new.reserved)
    ON CONFLICT (day) DO UPDATE SET spent = spent + excluded.spent, held = held + excluded.held;
END;
CREATE TRIGGER call_settled AFTER UPDATE ON calls BEGIN
    UPDATE days SET
        spent = spent + new.cost - old.cost,
        held = held + (new.outcome IS NULL) * new.reserved - (old.outcome IS NULL) * old.reserved
    WHERE day = date(old.started_at, 'unixepoch');
END;

-- Bundles whose file has yet to follow the ledger.
CREATE TABLE unfiled (dispatch_id TEXT PRIMARY KEY, chain_id INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER bundle_staged AFTER INSERT ON dispatches WHEN new.bundle IS NOT NULL BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER bundle_moved AFTER UPDATE ON dispatches WHEN new.bundle IS NOT old.bundle BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;

-- The latest input of each batch.
CREATE TABLE batch_rows (
    batch TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,
    PRIMARY KEY (batch, position)
) WITHOUT ROWID;

-- The scope is a lane, or a provider for all of its lanes.
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;

CREATE TABLE audits (
    chain_id INTEGER PRIMARY KEY, correct INTEGER NOT NULL, who TEXT NOT NULL, at REAL NOT NULL
);
"""

_SECOND = """
-- What ladder last wrote to each `--output`, to tell whether a person has edited it since.
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;

ALTER TABLE days ADD COLUMN estimated INTEGER NOT NULL DEFAULT 0;
UPDATE days SET estimated = found.cost
FROM (SELECT date(started_at, 'unixepoch') AS day, sum(cost) AS cost FROM calls
      WHERE estimated GROUP BY 1) AS found
WHERE days.day = found.day;
DROP TRIGGER call_reserved;
CREATE TRIGGER call_reserved AFTER INSERT ON calls BEGIN
    INSERT INTO days VALUES (
        date(new.started_at, 'unixepoch'), new.cost, (new.outcome IS NULL) * new.reserved,
        new.cost * new.estimated
    ) ON CONFLICT (day) DO UPDATE SET spent = spent + excluded.spent, held = held + excluded.held,
        estimated = estimated + excluded.estimated;
END;
CREATE TRIGGER call_estimated AFTER UPDATE ON calls WHEN new.estimated OR old.estimated BEGIN
    UPDATE days SET estimated = estimated + new.cost * new.estimated - old.cost * old.estimated
    WHERE day = date(old.started_at, 'unixepoch');
END;

-- The tasks that each lane has struck since it last gave an answer of any kind.
CREATE TABLE strikes (
    chain_id INTEGER PRIMARY KEY, lane TEXT NOT NULL, settings TEXT NOT NULL,
    counts INTEGER NOT NULL, outage TEXT
);
CREATE TRIGGER lane_answered AFTER UPDATE OF outcome ON calls WHEN new.outcome IN (
    'answered', 'truncated', 'refused', 'empty_completion', 'model_error', 'context_overflow'
) BEGIN
    DELETE FROM strikes WHERE lane = new.provider || '/' || new.model AND outage IS NULL;
END;

-- Bundles that `notify.command` has yet to hear of, and the run that is to tell it.
CREATE TABLE unannounced (dispatch_id TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE transcripts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, lane TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);

ALTER TABLE attempts ADD COLUMN changed_files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE attempts ADD COLUMN confidence REAL;
ALTER TABLE attempts ADD COLUMN agreed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE dispatches ADD COLUMN reference INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN cache_saved INTEGER NOT NULL DEFAULT 0;

-- Batches that were handed to providers, the rows that wait for each, and the money that they hold.
CREATE TABLE provider_batches (
    token TEXT PRIMARY KEY, batch TEXT NOT NULL, lane TEXT NOT NULL, account TEXT NOT NULL,
    discount TEXT NOT NULL, prices TEXT NOT NULL, owner TEXT, stage TEXT NOT NULL,
    requests INTEGER NOT NULL, sent_at REAL NOT NULL, file_id TEXT, remote_id TEXT
) WITHOUT ROWID;
ALTER TABLE dispatches ADD COLUMN provider_batch TEXT;
CREATE INDEX dispatches_out ON dispatches (provider_batch) WHERE provider_batch IS NOT NULL;
ALTER TABLE calls ADD COLUMN batched INTEGER NOT NULL DEFAULT 0;
CREATE TABLE batched_money (held INTEGER NOT NULL);
INSERT INTO batched_money VALUES (0);
CREATE TRIGGER call_batched AFTER INSERT ON calls WHEN new.batched AND new.outcome IS NULL BEGIN
    UPDATE batched_money SET held = held + new.reserved;
END;
CREATE TRIGGER call_collected AFTER UPDATE OF outcome ON calls
WHEN new.batched AND old.outcome IS NULL AND new.outcome IS NOT NULL BEGIN
    UPDATE batched_money SET held = held - old.reserved;
END;

-- Attached files and long texts, each stored once, and the chains that need them.
CREATE TABLE files (sha256 TEXT PRIMARY KEY, is_text INTEGER NOT NULL, content BLOB NOT NULL);
CREATE TABLE file_uses (
    chain_id INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (chain_id, sha256)
) WITHOUT ROWID;

-- Each row's own columns, as JSON.
CREATE TABLE row_data (
    batch TEXT NOT NULL, key TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (batch, key)
);

-- A batch's one draw. `tried` lists each match rate and confidence that has been asked of it.
CREATE TABLE calibrations (
    batch TEXT PRIMARY KEY, tier TEXT NOT NULL, lane TEXT NOT NULL, compare TEXT NOT NULL,
    asked_sample INTEGER, tried TEXT NOT NULL, claim TEXT
) WITHOUT ROWID;
-- Each row as it was frozen, best first. `attempt` is a place among its chain's attempts.
CREATE TABLE calibration_rows (
    batch TEXT NOT NULL, rank INTEGER NOT NULL, chain_id INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER, standing TEXT NOT NULL, sampled INTEGER NOT NULL,
    matched INTEGER,
    PRIMARY KEY (batch, rank)
) WITHOUT ROWID;
"""

MIGRATIONS = (_FIRST, _SECOND)
