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
INSERT INTO "attempts" VALUES(1,0,'dpt24fwbgfx9',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,0,'kzqhvu7pcpu7',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(2,1,'kzqhvu7pcpu7',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,0,'fwj76aprc5ru',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(3,1,'fwj76aprc5ru',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,0,'fh5upj69szqt',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(4,1,'fh5upj69szqt',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL);
INSERT INTO "attempts" VALUES(5,0,'wphavwyvftd5',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL);
INSERT INTO "attempts" VALUES(2,2,'ybr773cvy5cc',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL);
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
INSERT INTO "calls" VALUES(1,0,'dpt24fwbgfx9',1,'answer','fast','acme','small',0,2057000,1.79832094902298092846e+09,'answered',120000,0,100,0,10,0,8.34276676177978515625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0);
INSERT INTO "calls" VALUES(2,0,'kzqhvu7pcpu7',1,'answer','fast','acme','small',0,2060000,1.7983209491144382954e+09,'answered',120000,0,100,0,10,0,0.002593994140625,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,1,'kzqhvu7pcpu7',2,'answer','fast','acme','small',0,2210000,1.79832094912644529344e+09,'answered',120000,0,100,0,10,0,2.1708011627197265625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(2,2,'ybr773cvy5cc',1,'answer','medium','acme','middle',0,11050000,1.79832094959336423866e+09,'answered',600000,0,100,0,10,0,6.9735050201416015625e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0);
INSERT INTO "calls" VALUES(3,0,'fwj76aprc5ru',1,'answer','fast','acme','small',0,2060000,1.79832094914432477953e+09,'answered',120000,0,100,0,10,0,1.8613338470458984375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(3,1,'fwj76aprc5ru',2,'answer','fast','acme','small',0,2210000,1.79832094915207695963e+09,'answered',120000,0,100,0,10,0,2.1522045135498046875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,0,'fh5upj69szqt',1,'answer','fast','acme','small',0,2060000,1.79832094916810035709e+09,'answered',120000,0,100,0,10,0,2.4368762969970703125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(4,1,'fh5upj69szqt',2,'answer','fast','acme','small',0,2210000,1.79832094917695522314e+09,'answered',120000,0,100,0,10,0,1.9018650054931640625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,0,'wphavwyvftd5',1,'answer','fast','acme','small',0,2059000,1.79832094919587063795e+09,'lane_down',0,0,0,0,0,0,1.042270660400390625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',0,0);
INSERT INTO "calls" VALUES(5,1,'wphavwyvftd5',1,'answer','fast','other','mini',1,3059000,1.79832094921859145164e+09,'answered',130000,0,100,0,10,0,3.28540802001953125e-03,'input=1 cached=1 write=1 write_1h=1 output=3',1,0);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79832094901661062235e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79832094911322283746e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.7983209491417503357e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.7983209491667339802e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79832094919467592236e+09,NULL,NULL,NULL,0,0);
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
INSERT INTO "dispatches" VALUES(1,0,'dpt24fwbgfx9',NULL,'fast','1',1.79832094901651120188e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,0,'kzqhvu7pcpu7',NULL,'fast','1',1.79832094911314225192e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(2,1,'ybr773cvy5cc','kzqhvu7pcpu7','medium','5',1.7983209491324222088e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(3,0,'fwj76aprc5ru',NULL,'fast','1',1.79832094914167284964e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(3,1,'w7at4pz5d97s','fwj76aprc5ru','medium','5',1.79832094915735054012e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(4,0,'fh5upj69szqt',NULL,'fast','1',1.79832094916664957996e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0);
INSERT INTO "dispatches" VALUES(4,1,'uzhxhserdbxb','fh5upj69szqt','medium','5',1.798320949184002161e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0);
INSERT INTO "dispatches" VALUES(5,0,'wphavwyvftd5',NULL,'fast','1',1.79832094919459748263e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0);
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'ybr773cvy5cc','promoted','promote, at most $0.0403','ops (pid 10636)',1.79832094957846117021e+09);
INSERT INTO "notes" VALUES(3,0,'w7at4pz5d97s','discarded','by the operator','root',1.79832095001334238059e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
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
