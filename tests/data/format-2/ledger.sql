PRAGMA application_id = 1279345746;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB, changed_files TEXT NOT NULL DEFAULT '[]', confidence REAL, agreed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "attempts" VALUES(1,0,'dcx466cqqs9u',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,0,'dt7jewv6pjq5',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,1,'dt7jewv6pjq5',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,0,'px9smun6xrpm',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,1,'px9smun6xrpm',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,0,'dfsu38ca8xtm',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,1,'dfsu38ca8xtm',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(5,0,'wb2hdcwn6vp3',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,2,'a79y4qjvq3fc',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
CREATE TABLE audits (
    chain_id INTEGER PRIMARY KEY, correct INTEGER NOT NULL, who TEXT NOT NULL, at REAL NOT NULL
);
CREATE TABLE batch_rows (
    batch TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,
    PRIMARY KEY (batch, position)
) WITHOUT ROWID;
INSERT INTO "batch_rows" VALUES('quiz',0,'easy');
INSERT INTO "batch_rows" VALUES('quiz',1,'climbed');
INSERT INTO "batch_rows" VALUES('quiz',2,'dropped');
INSERT INTO "batch_rows" VALUES('quiz',3,'waiting');
INSERT INTO "batch_rows" VALUES('quiz',4,'outage');
CREATE TABLE batched_money (held INTEGER NOT NULL);
INSERT INTO "batched_money" VALUES(0);
CREATE TABLE calibration_rows (
    batch TEXT NOT NULL, rank INTEGER NOT NULL, chain_id INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER, standing TEXT NOT NULL, sampled INTEGER NOT NULL,
    matched INTEGER,
    PRIMARY KEY (batch, rank)
) WITHOUT ROWID;
CREATE TABLE calibrations (
    batch TEXT PRIMARY KEY, tier TEXT NOT NULL, lane TEXT NOT NULL, compare TEXT NOT NULL,
    asked_sample INTEGER, tried TEXT NOT NULL, claim TEXT
) WITHOUT ROWID;
CREATE TABLE calls (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, role TEXT NOT NULL, tier TEXT NOT NULL,
    provider TEXT NOT NULL, model TEXT NOT NULL, fallback INTEGER NOT NULL,
    reserved INTEGER NOT NULL, started_at REAL NOT NULL, outcome TEXT, cost INTEGER NOT NULL,
    estimated INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL, seconds REAL NOT NULL, prices TEXT NOT NULL,
    accepted INTEGER NOT NULL, unverified INTEGER NOT NULL, cache_saved INTEGER NOT NULL DEFAULT 0, batched INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "calls" VALUES(1,0,'dcx466cqqs9u',1,'answer','fast','acme','small',0,2057000,1.79835044311610817904e+09,'answered',120000,0,100,0,10,0,4.5427799224853515625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(2,0,'dt7jewv6pjq5',1,'answer','fast','acme','small',0,2060000,1.79835044316877746585e+09,'answered',120000,0,100,0,10,0,1.468658447265625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,1,'dt7jewv6pjq5',2,'answer','fast','acme','small',0,2211000,1.79835044317597937584e+09,'answered',120000,0,100,0,10,0,1.747608184814453125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,2,'a79y4qjvq3fc',1,'answer','medium','acme','middle',0,11055000,1.79835044359809613232e+09,'answered',600000,0,100,0,10,0,5.87809085845947265625e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0,0,0);
INSERT INTO "calls" VALUES(3,0,'px9smun6xrpm',1,'answer','fast','acme','small',0,2060000,1.79835044318587374684e+09,'answered',120000,0,100,0,10,0,1.9161701202392578125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(3,1,'px9smun6xrpm',2,'answer','fast','acme','small',0,2211000,1.79835044319195246692e+09,'answered',120000,0,100,0,10,0,1.5037059783935546875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,0,'dfsu38ca8xtm',1,'answer','fast','acme','small',0,2060000,1.79835044320209717751e+09,'answered',120000,0,100,0,10,0,1.77288055419921875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,1,'dfsu38ca8xtm',2,'answer','fast','acme','small',0,2211000,1.79835044320824646952e+09,'answered',120000,0,100,0,10,0,1.5430450439453125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,0,'wb2hdcwn6vp3',1,'answer','fast','acme','small',0,2059000,1.79835044321865844723e+09,'lane_down',0,0,0,0,0,0,7.325649261474609375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,1,'wb2hdcwn6vp3',1,'answer','fast','other','mini',1,3059000,1.79835044323209881783e+09,'answered',130000,0,100,0,10,0,2.84481048583984375e-03,'input=1 cached=1 write=1 write_1h=1 output=3',1,0,0,0);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79835044311265325545e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79835044316611552235e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79835044318488097188e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79835044320120835304e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79835044321775770186e+09,NULL,NULL,NULL,0,0);
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL, estimated INTEGER NOT NULL DEFAULT 0)
WITHOUT ROWID;
INSERT INTO "days" VALUES('2026-12-27',1570000,0,0);
CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL, reference INTEGER NOT NULL DEFAULT 0, provider_batch TEXT,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'dcx466cqqs9u',NULL,'fast','1',1.7983504431125838757e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,0,'dt7jewv6pjq5',NULL,'fast','1',1.79835044316605830189e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,1,'a79y4qjvq3fc','dt7jewv6pjq5','medium','5',1.79835044317906498907e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,0,'px9smun6xrpm',NULL,'fast','1',1.79835044318482065207e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,1,'euzdadjtjyut','px9smun6xrpm','medium','5',1.79835044319517326351e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,0,'dfsu38ca8xtm',NULL,'fast','1',1.79835044320114660265e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,1,'uzcsavmexrth','dfsu38ca8xtm','medium','5',1.79835044321164393425e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(5,0,'wb2hdcwn6vp3',NULL,'fast','1',1.79835044321769618987e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
CREATE TABLE file_uses (
    chain_id INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (chain_id, sha256)
) WITHOUT ROWID;
CREATE TABLE files (sha256 TEXT PRIMARY KEY, is_text INTEGER NOT NULL, content BLOB NOT NULL);
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'a79y4qjvq3fc','promoted','promote, at most $0.0403','ops (pid 463)',1.79835044359309434891e+09);
INSERT INTO "notes" VALUES(3,0,'euzdadjtjyut','discarded','by the operator','root',1.79835044389942979811e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE provider_batches (
    token TEXT PRIMARY KEY, batch TEXT NOT NULL, lane TEXT NOT NULL, account TEXT NOT NULL,
    discount TEXT NOT NULL, owner TEXT, stage TEXT NOT NULL, requests INTEGER NOT NULL,
    sent_at REAL NOT NULL, file_id TEXT, remote_id TEXT
) WITHOUT ROWID;
CREATE TABLE row_data (
    batch TEXT NOT NULL, key TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (batch, key)
);
INSERT INTO "row_data" VALUES('quiz','easy','{"key": "easy", "prompt": "Capital of France? (easy)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','climbed','{"key": "climbed", "prompt": "Capital of France? (climbed)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','dropped','{"key": "dropped", "prompt": "Capital of France? (dropped)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','waiting','{"key": "waiting", "prompt": "Capital of France? (waiting)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','outage','{"key": "outage", "prompt": "Capital of France? (outage)", "equals": "Paris"}');
CREATE TABLE strikes (
    chain_id INTEGER PRIMARY KEY, lane TEXT NOT NULL, settings TEXT NOT NULL,
    counts INTEGER NOT NULL, outage TEXT
);
CREATE TABLE tasks (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "tasks" VALUES(1,0,'{"prompt": "Capital of France? (easy)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(2,0,'{"prompt": "Capital of France? (climbed)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(2,1,'{"prompt": "Capital of France? (climbed)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(3,0,'{"prompt": "Capital of France? (dropped)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(3,1,'{"prompt": "Capital of France? (dropped)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(4,0,'{"prompt": "Capital of France? (waiting)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(4,1,'{"prompt": "Capital of France? (waiting)", "equals": ["Paris"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(5,0,'{"prompt": "Capital of France? (outage)", "equals": ["Paris"], "cwd": "/"}');
CREATE TABLE transcripts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, lane TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);
CREATE TABLE unannounced (dispatch_id TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE unfiled (dispatch_id TEXT PRIMARY KEY, chain_id INTEGER NOT NULL) WITHOUT ROWID;
CREATE UNIQUE INDEX chains_by_key ON chains (batch, key) WHERE key IS NOT NULL AND NOT superseded;
CREATE INDEX chains_owned ON chains (owner) WHERE owner IS NOT NULL;
CREATE UNIQUE INDEX dispatches_by_id ON dispatches (id);
CREATE INDEX dispatches_staged ON dispatches (chain_id) WHERE bundle = 'staged';
CREATE INDEX dispatches_held ON dispatches (chain_id) WHERE status = 'needs_review';
CREATE TRIGGER call_settled AFTER UPDATE ON calls BEGIN
    UPDATE days SET
        spent = spent + new.cost - old.cost,
        held = held + (new.outcome IS NULL) * new.reserved - (old.outcome IS NULL) * old.reserved
    WHERE day = date(old.started_at, 'unixepoch');
END;
CREATE TRIGGER bundle_staged AFTER INSERT ON dispatches WHEN new.bundle IS NOT NULL BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER bundle_moved AFTER UPDATE ON dispatches WHEN new.bundle IS NOT old.bundle BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;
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
CREATE TRIGGER lane_answered AFTER UPDATE OF outcome ON calls WHEN new.outcome IN (
    'answered', 'truncated', 'refused', 'empty_completion', 'model_error', 'context_overflow'
) BEGIN
    DELETE FROM strikes WHERE lane = new.provider || '/' || new.model AND outage IS NULL;
END;
CREATE INDEX dispatches_out ON dispatches (provider_batch) WHERE provider_batch IS NOT NULL;
CREATE TRIGGER call_batched AFTER INSERT ON calls WHEN new.batched AND new.outcome IS NULL BEGIN
    UPDATE batched_money SET held = held + new.reserved;
END;
CREATE TRIGGER call_collected AFTER UPDATE OF outcome ON calls
WHEN new.batched AND old.outcome IS NULL AND new.outcome IS NOT NULL BEGIN
    UPDATE batched_money SET held = held - old.reserved;
END;
COMMIT;
