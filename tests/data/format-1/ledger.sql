PRAGMA application_id = 1279345746;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "attempts" VALUES(1,0,'qv3v9z3hn9xh',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,0,'dpzvn2nmung5',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(2,1,'dpzvn2nmung5',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,0,'vxgn49d2ka8w',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,1,'vxgn49d2ka8w',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,0,'mpb7v9yshfhn',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,1,'mpb7v9yshfhn',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(5,0,'f7rsceys7sbs',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,2,'mh2cz27fyudf',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL);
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
INSERT INTO "calls" VALUES(1,0,'qv3v9z3hn9xh',1,'answer','fast','acme','small',0,2057000,1.79826847810675525662e+09,'answered',120000,0,100,0,10,0,5.2575588226318359375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0);
INSERT INTO "calls" VALUES(2,0,'dpzvn2nmung5',1,'answer','fast','acme','small',0,2060000,1.79826847816736054425e+09,'answered',120000,0,100,0,10,0,2.5451183319091796875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,1,'dpzvn2nmung5',2,'answer','fast','acme','small',0,2210000,1.79826847817831468579e+09,'answered',120000,0,100,0,10,0,2.543926239013671875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,2,'mh2cz27fyudf',1,'answer','medium','acme','middle',0,11050000,1.79826847850999927518e+09,'answered',600000,0,100,0,10,0,6.180572509765625e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0);
INSERT INTO "calls" VALUES(3,0,'vxgn49d2ka8w',1,'answer','fast','acme','small',0,2060000,1.79826847819335293768e+09,'answered',120000,0,100,0,10,0,3.0586719512939453125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(3,1,'vxgn49d2ka8w',2,'answer','fast','acme','small',0,2210000,1.79826847820609307289e+09,'answered',120000,0,100,0,10,0,2.3653507232666015625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,0,'mpb7v9yshfhn',1,'answer','fast','acme','small',0,2060000,1.79826847821746873849e+09,'answered',120000,0,100,0,10,0,2.3486614227294921875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,1,'mpb7v9yshfhn',2,'answer','fast','acme','small',0,2210000,1.79826847822486639025e+09,'answered',120000,0,100,0,10,0,2.1092891693115234375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,0,'f7rsceys7sbs',1,'answer','fast','acme','small',0,2059000,1.79826847823602747923e+09,'lane_down',0,0,0,0,0,0,3.825664520263671875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,1,'f7rsceys7sbs',1,'answer','fast','other','mini',1,3059000,1.79826847824469518658e+09,'answered',130000,0,100,0,10,0,2.5269985198974609375e-03,'input=1 cached=1 write=1 write_1h=1 output=3',1,0);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79826847810600042344e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79826847816377282142e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79826847819175148013e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.7982684782165927887e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79826847823472976686e+09,NULL,NULL,NULL,0,0);
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL)
WITHOUT ROWID;
INSERT INTO "days" VALUES('2026-12-26',1570000,0);
CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'qv3v9z3hn9xh',NULL,'fast','1',1.79826847810593295094e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,0,'dpzvn2nmung5',NULL,'fast','1',1.79826847816369485852e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,1,'mh2cz27fyudf','dpzvn2nmung5','medium','5',1.79826847818273019789e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(3,0,'vxgn49d2ka8w',NULL,'fast','1',1.79826847819163370125e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(3,1,'e8ndx67t9rm4','vxgn49d2ka8w','medium','5',1.79826847821082043648e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(4,0,'mpb7v9yshfhn',NULL,'fast','1',1.79826847821650528903e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(4,1,'bdd34v566c4p','mpb7v9yshfhn','medium','5',1.79826847822885394099e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(5,0,'f7rsceys7sbs',NULL,'fast','1',1.7982684782346456051e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'mh2cz27fyudf','promoted','promote, at most $0.0403','ops (pid 12529)',1.79826847850191187854e+09);
INSERT INTO "notes" VALUES(3,0,'e8ndx67t9rm4','discarded','by the operator','ops',1.79826847888375353809e+09);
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
CREATE TABLE unfiled (dispatch_id TEXT PRIMARY KEY, chain_id INTEGER NOT NULL) WITHOUT ROWID;
CREATE UNIQUE INDEX chains_by_key ON chains (batch, key) WHERE key IS NOT NULL AND NOT superseded;
CREATE INDEX chains_owned ON chains (owner) WHERE owner IS NOT NULL;
CREATE UNIQUE INDEX dispatches_by_id ON dispatches (id);
CREATE INDEX dispatches_staged ON dispatches (chain_id) WHERE bundle = 'staged';
CREATE INDEX dispatches_held ON dispatches (chain_id) WHERE status = 'needs_review';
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
CREATE TRIGGER bundle_staged AFTER INSERT ON dispatches WHEN new.bundle IS NOT NULL BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER bundle_moved AFTER UPDATE ON dispatches WHEN new.bundle IS NOT old.bundle BEGIN
    INSERT INTO unfiled VALUES (new.id, new.chain_id) ON CONFLICT DO NOTHING;
END;
COMMIT;
