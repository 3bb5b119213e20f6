PRAGMA application_id = 1279345746;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB, confidence REAL, agreed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "attempts" VALUES(1,0,'fbhr9d7d3etn',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,NULL,0);
INSERT INTO "attempts" VALUES(2,0,'a9e997ju4wax',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(2,1,'a9e997ju4wax',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(3,0,'vt9px5xgf5wc',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(3,1,'vt9px5xgf5wc',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(4,0,'c6puvmv3c6bs',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(4,1,'c6puvmv3c6bs',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,NULL,0);
INSERT INTO "attempts" VALUES(5,0,'jt7yccqypanh',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL,NULL,0);
INSERT INTO "attempts" VALUES(2,2,'tupubqyvabf8',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL,NULL,0);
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
    accepted INTEGER NOT NULL, unverified INTEGER NOT NULL, cache_saved INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "calls" VALUES(1,0,'fbhr9d7d3etn',1,'answer','fast','acme','small',0,2057000,1.79833070330216717716e+09,'answered',120000,0,100,0,10,0,8.885860443115234375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0);
INSERT INTO "calls" VALUES(2,0,'a9e997ju4wax',1,'answer','fast','acme','small',0,2060000,1.79833070340218734734e+09,'answered',120000,0,100,0,10,0,2.2804737091064453125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(2,1,'a9e997ju4wax',2,'answer','fast','acme','small',0,2210000,1.79833070341388559336e+09,'answered',120000,0,100,0,10,0,1.99413299560546875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(2,2,'tupubqyvabf8',1,'answer','medium','acme','middle',0,11050000,1.79833070395079016689e+09,'answered',600000,0,100,0,10,0,7.52775669097900390625e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0,0);
INSERT INTO "calls" VALUES(3,0,'vt9px5xgf5wc',1,'answer','fast','acme','small',0,2060000,1.79833070342647171019e+09,'answered',120000,0,100,0,10,0,2.05707550048828125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(3,1,'vt9px5xgf5wc',2,'answer','fast','acme','small',0,2210000,1.79833070343346786501e+09,'answered',120000,0,100,0,10,0,1.810550689697265625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(4,0,'c6puvmv3c6bs',1,'answer','fast','acme','small',0,2060000,1.79833070344527769083e+09,'answered',120000,0,100,0,10,0,2.577304840087890625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(4,1,'c6puvmv3c6bs',2,'answer','fast','acme','small',0,2210000,1.79833070345379185677e+09,'answered',120000,0,100,0,10,0,2.2838115692138671875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(5,0,'jt7yccqypanh',1,'answer','fast','acme','small',0,2059000,1.79833070346597456929e+09,'lane_down',0,0,0,0,0,0,1.44598484039306640625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0);
INSERT INTO "calls" VALUES(5,1,'jt7yccqypanh',1,'answer','fast','other','mini',1,3059000,1.79833070348754882816e+09,'answered',130000,0,100,0,10,0,3.809452056884765625e-03,'input=1 cached=1 write=1 write_1h=1 output=3',1,0,0);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79833070329620432854e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1798330703.39851,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79833070342533612247e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79833070344426822662e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79833070346502637863e+09,NULL,NULL,NULL,0,0);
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
    quote INTEGER NOT NULL, forced INTEGER NOT NULL, reference INTEGER NOT NULL DEFAULT 0, submission TEXT,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'fbhr9d7d3etn',NULL,'fast','1',1.79833070329611420632e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,0,'a9e997ju4wax',NULL,'fast','1',1.79833070339842486379e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,1,'tupubqyvabf8','a9e997ju4wax','medium','5',1.79833070341769361497e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,0,'vt9px5xgf5wc',NULL,'fast','1',1.79833070342527031899e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,1,'y5fsd3k7zehm','vt9px5xgf5wc','medium','5',1.79833070343697404864e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,0,'c6puvmv3c6bs',NULL,'fast','1',1.79833070344418907162e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,1,'bfgjscd5v6pg','c6puvmv3c6bs','medium','5',1.79833070345821595184e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(5,0,'jt7yccqypanh',NULL,'fast','1',1.79833070346493148808e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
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
INSERT INTO "notes" VALUES(2,0,'tupubqyvabf8','promoted','promote, at most $0.0403','ops (pid 18907)',1.79833070394399929044e+09);
INSERT INTO "notes" VALUES(3,0,'y5fsd3k7zehm','discarded','by the operator','root',1.79833070442143797872e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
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
COMMIT;
