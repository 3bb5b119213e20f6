PRAGMA application_id = 1279345746;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "attempts" VALUES(1,0,'tz7f7anpsxnv',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,0,'yud7wwhdsdwa',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(2,1,'yud7wwhdsdwa',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,0,'hhj5vpc9s2xs',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,1,'hhj5vpc9s2xs',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,0,'eqzkhtzv79gr',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,1,'eqzkhtzv79gr',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(5,0,'n9wxe6sh6pr7',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,2,'q92fbpjttm93',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL);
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
INSERT INTO "calls" VALUES(1,0,'tz7f7anpsxnv',1,'answer','fast','acme','small',0,2057000,1.79832771333205771444e+09,'answered',120000,0,100,0,10,0,1.40349864959716796875e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0);
INSERT INTO "calls" VALUES(2,0,'yud7wwhdsdwa',1,'answer','fast','acme','small',0,2060000,1.79832771349011659618e+09,'answered',120000,0,100,0,10,0,3.2060146331787109375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,1,'yud7wwhdsdwa',2,'answer','fast','acme','small',0,2210000,1.79832771351312541967e+09,'answered',120000,0,100,0,10,0,3.4673213958740234375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,2,'q92fbpjttm93',1,'answer','medium','acme','middle',0,11050000,1.79832771436009669304e+09,'answered',600000,0,100,0,10,0,1.51834726333618164062e-01,'input=5 cached=5 write=5 write_1h=5 output=10',1,0);
INSERT INTO "calls" VALUES(3,0,'hhj5vpc9s2xs',1,'answer','fast','acme','small',0,2060000,1.79832771354102659224e+09,'answered',120000,0,100,0,10,0,3.1223297119140625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(3,1,'hhj5vpc9s2xs',2,'answer','fast','acme','small',0,2210000,1.79832771355802655214e+09,'answered',120000,0,100,0,10,0,2.220630645751953125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,0,'eqzkhtzv79gr',1,'answer','fast','acme','small',0,2060000,1.79832771357650303845e+09,'answered',120000,0,100,0,10,0,4.3962001800537109375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,1,'eqzkhtzv79gr',2,'answer','fast','acme','small',0,2210000,1798327713.59384,'answered',120000,0,100,0,10,0,3.8547515869140625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,0,'n9wxe6sh6pr7',1,'answer','fast','acme','small',0,2059000,1.79832771362457084652e+09,'lane_down',0,0,0,0,0,0,9.910106658935546875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,1,'n9wxe6sh6pr7',1,'answer','fast','other','mini',1,3059000,1.79832771365591835978e+09,'answered',130000,0,100,0,10,0,0.00775456428527832,'input=1 cached=1 write=1 write_1h=1 output=3',1,0);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79832771330668091773e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79832771348807191847e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79832771353794980051e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79832771357550811764e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79832771362375926972e+09,NULL,NULL,NULL,0,0);
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL, estimated INTEGER NOT NULL DEFAULT 0)
WITHOUT ROWID;
INSERT INTO "days" VALUES('2026-12-26',1570000,0,0);
CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'tz7f7anpsxnv',NULL,'fast','1',1.79832771330643796919e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,0,'yud7wwhdsdwa',NULL,'fast','1',1.79832771348795318602e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,1,'q92fbpjttm93','yud7wwhdsdwa','medium','5',1.79832771352214980126e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(3,0,'hhj5vpc9s2xs',NULL,'fast','1',1.79832771353786921497e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(3,1,'ufuhacmpjqfq','hhj5vpc9s2xs','medium','5',1.79832771356347370151e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(4,0,'eqzkhtzv79gr',NULL,'fast','1',1.79832771357540750507e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(4,1,'gefzzfg3mn55','eqzkhtzv79gr','medium','5',1.79832771360675191876e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(5,0,'n9wxe6sh6pr7',NULL,'fast','1',1.79832771362366938589e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'q92fbpjttm93','promoted','promote, at most $0.0403','ops (pid 5417)',1.7983277143488645553e+09);
INSERT INTO "notes" VALUES(3,0,'ufuhacmpjqfq','discarded','by the operator','root',1.79832771523515939707e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE strikes (
    chain_id INTEGER PRIMARY KEY, lane TEXT NOT NULL, settings TEXT NOT NULL,
    counts INTEGER NOT NULL, outage TEXT
);
CREATE TABLE tasks (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "tasks" VALUES(1,0,'{"prompt":"Capital of France? (easy)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(2,0,'{"prompt":"Capital of France? (climbed)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(2,1,'{"prompt":"Capital of France? (climbed)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(3,0,'{"prompt":"Capital of France? (dropped)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(3,1,'{"prompt":"Capital of France? (dropped)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(4,0,'{"prompt":"Capital of France? (waiting)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(4,1,'{"prompt":"Capital of France? (waiting)","equals":["Paris"],"cwd":"/"}');
INSERT INTO "tasks" VALUES(5,0,'{"prompt":"Capital of France? (outage)","equals":["Paris"],"cwd":"/"}');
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
