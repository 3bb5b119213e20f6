"""The ledger's tables. A released migration never changes: add another to the end."""

import json
from collections.abc import Callable

from ladder.domain.fences import fenced
from ladder.domain.jobs import row_digest
from ladder.domain.labels import label_in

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

_THIRD = """
-- `store/totals.py` and `store/chains.py` now do what these did.
DROP TRIGGER call_reserved;
DROP TRIGGER call_settled;
DROP TRIGGER call_estimated;
DROP TRIGGER call_batched;
DROP TRIGGER call_collected;
DROP TRIGGER lane_answered;
DROP TRIGGER bundle_staged;
DROP TRIGGER bundle_moved;

ALTER TABLE cooldowns ADD COLUMN started_at REAL NOT NULL DEFAULT 0;
UPDATE cooldowns SET started_at = until - 86400;
ALTER TABLE strikes ADD COLUMN at REAL NOT NULL DEFAULT 0;
ALTER TABLE strikes ADD COLUMN in_a_row INTEGER NOT NULL DEFAULT 1;
ALTER TABLE outputs ADD COLUMN pruned_answers INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outputs ADD COLUMN chain_id INTEGER;
ALTER TABLE outputs ADD COLUMN batch TEXT;
ALTER TABLE outputs ADD COLUMN cells TEXT;
-- The version of each edited table whose corrections were last taken in.
CREATE TABLE corrected_tables (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;

ALTER TABLE provider_batches ADD COLUMN tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE provider_batches ADD COLUMN was_too_large INTEGER NOT NULL DEFAULT 0;

ALTER TABLE dispatches ADD COLUMN lane_settings TEXT;
ALTER TABLE attempts ADD COLUMN field_confidence TEXT;
ALTER TABLE attempts ADD COLUMN model TEXT;
ALTER TABLE chains ADD COLUMN question TEXT;
ALTER TABLE chains ADD COLUMN stale TEXT;
ALTER TABLE chains ADD COLUMN rechecked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chains ADD COLUMN covered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chains ADD COLUMN reads TEXT NOT NULL DEFAULT '[]';
ALTER TABLE chains ADD COLUMN content TEXT;
ALTER TABLE chains ADD COLUMN output TEXT;
ALTER TABLE chains ADD COLUMN output_root TEXT;
ALTER TABLE chains ADD COLUMN replaces TEXT;
ALTER TABLE chains ADD COLUMN home TEXT;
ALTER TABLE calls ADD COLUMN who TEXT;
ALTER TABLE calls ADD COLUMN host TEXT;
ALTER TABLE dispatches ADD COLUMN sampled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE dispatches ADD COLUMN shelved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE dispatches ADD COLUMN overruled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE dispatches ADD COLUMN applied_to TEXT;
ALTER TABLE dispatches ADD COLUMN branch TEXT;
CREATE INDEX chains_superseded ON chains (batch, key) WHERE superseded;

-- Each state folder of a shared ledger has bundle files of its own.
ALTER TABLE unfiled RENAME TO unfiled_before;
CREATE TABLE unfiled (
    dispatch_id TEXT NOT NULL, chain_id INTEGER NOT NULL, place TEXT NOT NULL,
    PRIMARY KEY (place, dispatch_id)
) WITHOUT ROWID;
INSERT INTO unfiled SELECT *, '' FROM unfiled_before;
DROP TABLE unfiled_before;

-- A digest of what the present runs of each job file are doing.
CREATE TABLE running (key TEXT PRIMARY KEY, work TEXT NOT NULL) WITHOUT ROWID;

-- What was kept only in the words of notes.
UPDATE chains SET rechecked = 1
WHERE id IN (SELECT chain_id FROM notes WHERE kind = 'verified' AND detail = 'with new checks');
UPDATE dispatches SET shelved = 1
WHERE id IN (SELECT dispatch_id FROM notes WHERE kind = 'discarded' AND detail = 'its row changed');
UPDATE dispatches SET overruled = 1
WHERE id IN (SELECT dispatch_id FROM notes WHERE kind = 'accepted' AND detail != '');
UPDATE dispatches SET applied_to = n.detail
FROM (SELECT dispatch_id, detail, max(seq) FROM notes WHERE kind = 'applied' GROUP BY 1) AS n
WHERE id = n.dispatch_id;
UPDATE dispatches SET branch = substr(n.detail, 1, instr(n.detail, ' ') - 1)
FROM (SELECT dispatch_id, detail, max(seq) FROM notes WHERE kind = 'branched' GROUP BY 1) AS n
WHERE id = n.dispatch_id;

-- A job file's job has `links`, as JSON. Each of its steps is a job that has it as its `parent`.
CREATE TABLE jobs (
    key TEXT PRIMARY KEY, revision INTEGER NOT NULL, parent TEXT, file TEXT, links TEXT
) WITHOUT ROWID;
-- Each version of a job's step. `body` is JSON, and is dropped once no row needs it.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY, batch TEXT NOT NULL, digest TEXT NOT NULL, question TEXT NOT NULL,
    body TEXT, UNIQUE (batch, digest)
);
CREATE TABLE step_files (
    step INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (step, sha256)
) WITHOUT ROWID;
CREATE TABLE job_rows (
    batch TEXT NOT NULL, key TEXT NOT NULL, position INTEGER, data TEXT, digest TEXT,
    fingerprint TEXT, attached TEXT NOT NULL DEFAULT '', step INTEGER, skipped TEXT,
    listed_at REAL NOT NULL,
    PRIMARY KEY (batch, key)
);

-- An old batch becomes a job of one step. When it last ran is not known, so its rows count as new.
INSERT INTO jobs (key, revision) SELECT DISTINCT batch, 0 FROM batch_rows;
INSERT INTO job_rows (batch, key, position, listed_at)
SELECT batch, key, position, strftime('%s') FROM batch_rows;
INSERT OR IGNORE INTO job_rows (batch, key, listed_at)
SELECT batch, key, created_at FROM chains WHERE batch != '' AND key IS NOT NULL ORDER BY id DESC;
UPDATE job_rows SET data = d.data, digest = row_digest(d.data)
FROM row_data AS d WHERE (d.batch, d.key) = (job_rows.batch, job_rows.key);
UPDATE job_rows SET fingerprint = c.fingerprint FROM chains AS c
WHERE (c.batch, c.key) = (job_rows.batch, job_rows.key) AND c.key IS NOT NULL AND NOT c.superseded;
DROP TABLE batch_rows;
DROP TABLE row_data;

-- A row with no id used to become a second row when the prompt changed. It is one row again.
CREATE TEMP TABLE twins AS
SELECT old.batch, old.key AS old_key, now.key AS new_key FROM job_rows AS old JOIN (
    SELECT batch, digest, min(key) AS key FROM job_rows WHERE position IS NOT NULL
    GROUP BY 1, 2 HAVING count(*) = 1
) AS now USING (batch, digest)
WHERE old.position IS NULL AND old.key LIKE char(31) || '%.1';
UPDATE chains SET superseded = 1, key = t.new_key
FROM twins AS t WHERE (chains.batch, chains.key) = (t.batch, t.old_key);
DELETE FROM job_rows WHERE (batch, key) IN (SELECT batch, old_key FROM twins);
DROP TABLE twins;

-- `id` gives the order in which they were added.
CREATE TABLE labels (
    id INTEGER PRIMARY KEY, chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, source TEXT NOT NULL, text TEXT, trusted INTEGER NOT NULL,
    origin TEXT, made_in TEXT, at REAL NOT NULL, UNIQUE (chain_id, seq)
);
CREATE INDEX labels_by_people ON labels (chain_id) WHERE source = 'person';
INSERT INTO labels (chain_id, seq, dispatch_id, source, text, trusted, at)
SELECT d.chain_id, row_number() OVER (PARTITION BY d.chain_id ORDER BY d.seq) - 1, d.id,
    iif(n.at IS NULL, 'reference', 'person'),
    answer_in((SELECT text FROM attempts WHERE chain_id = d.chain_id AND dispatch_id = d.id
               AND text IS NOT NULL ORDER BY failure IS NOT NULL, seq DESC LIMIT 1), t.body),
    d.status IN ('accepted', 'unverified', 'needs_review'), ifnull(n.at, d.created_at) AS labelled
FROM dispatches AS d JOIN tasks AS t USING (chain_id, seq) LEFT JOIN (
    SELECT dispatch_id, max(at) AS at FROM notes
    WHERE kind IN ('accepted', 'rejected', 'audited') GROUP BY 1
) AS n ON n.dispatch_id = d.id
WHERE n.at IS NOT NULL OR (d.reference AND d.status IN ('accepted', 'unverified', 'needs_review'))
ORDER BY labelled;

-- A key can have several claims. `details` is JSON: what only the claim's method needs.
CREATE TABLE claims (
    id INTEGER PRIMARY KEY, batch TEXT NOT NULL, method TEXT NOT NULL, tier TEXT NOT NULL,
    lane TEXT NOT NULL, model TEXT, question TEXT, compare TEXT NOT NULL, match REAL,
    confidence REAL, ended TEXT, started_at REAL NOT NULL, updated_at REAL NOT NULL,
    details TEXT NOT NULL
);
-- Each answer as it was frozen. No chain is in two claims, so none is drawn twice.
CREATE TABLE claim_rows (
    chain_id INTEGER PRIMARY KEY, claim_id INTEGER NOT NULL, rank INTEGER,
    dispatch_id TEXT NOT NULL, attempt INTEGER, state TEXT NOT NULL, sampled INTEGER NOT NULL,
    matched INTEGER, risk REAL, chance REAL, coin REAL, kept INTEGER
);
CREATE INDEX claim_rows_by_claim ON claim_rows (claim_id, rank);
INSERT INTO claims
SELECT NULL, batch, 'sample', tier, lane, NULL, NULL, compare, json_extract(claim, '$[0]'),
    json_extract(claim, '$[1]'), NULL, at, at, json_object('tried', (
        SELECT json_group_array(json_insert(value, '$[2]', json(compare))) FROM json_each(tried)))
FROM (
    SELECT *, (
        SELECT ifnull(max(started_at), 0) FROM calibration_rows AS r JOIN calls USING (chain_id)
        WHERE r.batch = calibrations.batch
    ) AS at FROM calibrations
);
INSERT INTO claim_rows (
    chain_id, claim_id, rank, dispatch_id, attempt, state, sampled, matched, kept
)
SELECT chain_id, claims.id, rank, dispatch_id, attempt, standing, sampled, matched,
    standing = 'passing' AND NOT sampled AND rank < json_extract(claim, '$[4]')
FROM calibration_rows JOIN calibrations USING (batch) JOIN claims USING (batch);
UPDATE chains SET covered = 1 WHERE id IN (
    SELECT chain_id FROM claim_rows JOIN claims ON id = claim_id
    WHERE match IS NOT NULL AND state != 'decided');
UPDATE dispatches SET sampled = 1
WHERE reference AND chain_id IN (SELECT chain_id FROM claim_rows WHERE sampled);
UPDATE calls SET accepted = 1 WHERE role = 'answer' AND outcome = 'answered' AND EXISTS (
    SELECT 1 FROM dispatches AS d JOIN attempts AS a ON a.chain_id = d.chain_id
    WHERE d.chain_id = calls.chain_id AND d.sampled AND d.parent_id = calls.dispatch_id
      AND (a.dispatch_id, a.number, a.verdict) = (calls.dispatch_id, calls.attempt, 'passed'));
DROP TABLE calibration_rows;
DROP TABLE calibrations;
"""

MIGRATIONS = (_FIRST, _SECOND, _THIRD)


def _answer_in(reply: str | None, body: str) -> str | None:
    task = json.loads(body)
    if reply and task.get("extract"):
        reply = fenced(reply) or reply
    return reply and ((task.get("choices") and label_in(reply, task["choices"])) or reply)


# For what SQL cannot work out.
FUNCTIONS: dict[str, Callable[..., str | None]] = {
    "row_digest": row_digest,
    "answer_in": _answer_in,
}
