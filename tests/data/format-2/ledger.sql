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
INSERT INTO "attempts" VALUES(1,0,'knyenq6ycvwh',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,0,'vn5feam595n5',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,1,'vn5feam595n5',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,0,'uaxbrertmpwa',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,1,'uaxbrertmpwa',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,0,'ry6jr7tntjzk',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,1,'ry6jr7tntjzk',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(5,0,'aa6ec7sxt4qt',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,2,'vuvuv2rqqdjw',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(13,0,'jjcdwmysgpex',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(14,0,'k3paeb7462uc',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(9,0,'ugctydxz2wep',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(12,0,'ewa6t8t9akfe',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(11,0,'n37hv6dxc9h7',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(10,0,'uyw9tyj4jfjm',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(8,0,'jdsjtxndxz6j',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(7,0,'cbagmqsfjypf',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(8,1,'wvrur3fxumje',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(10,1,'mjtgxbfjc6b2',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
CREATE TABLE audits (
    chain_id INTEGER PRIMARY KEY, correct INTEGER NOT NULL, who TEXT NOT NULL, at REAL NOT NULL
);
CREATE TABLE batch_rows (
    batch TEXT NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,
    PRIMARY KEY (batch, position)
) WITHOUT ROWID;
INSERT INTO "batch_rows" VALUES('labels',0,'81f07a8678ec748da9405a8285e0b7f5.1');
INSERT INTO "batch_rows" VALUES('labels',1,'747cd58d5ab9c1398f9f1ff65e5c4bd2.1');
INSERT INTO "batch_rows" VALUES('labels',2,'8bebd97450823e4a062501fbf0ca8fc1.1');
INSERT INTO "batch_rows" VALUES('labels',3,'fd9765b6e9b9da91d57355a065f3f015.1');
INSERT INTO "batch_rows" VALUES('labels',4,'bb866d9a27727fc79c5568526825f6e9.1');
INSERT INTO "batch_rows" VALUES('labels',5,'71ad7586ca7556f886613c37fb486bb4.1');
INSERT INTO "batch_rows" VALUES('labels',6,'d16d01753b23f8840de7b8181a1a27b2.1');
INSERT INTO "batch_rows" VALUES('labels',7,'67145a9f20a616a18d1e2b9654133c1d.1');
INSERT INTO "batch_rows" VALUES('night',0,'739a6c2f008aec935129657e50d418ee.1');
INSERT INTO "batch_rows" VALUES('night',1,'c99e6d18b2f82899ac26ef43c7091199.1');
INSERT INTO "batch_rows" VALUES('night',2,'d6bb2de4eafc7c244e9081021a324c70.1');
INSERT INTO "batch_rows" VALUES('night',3,'50e753cf63826b7dbfa5d3eed1fe6feb.1');
INSERT INTO "batch_rows" VALUES('night',4,'1711ec4ab774cef2789da91161459cfb.1');
INSERT INTO "batch_rows" VALUES('night',5,'71dae75cced280a37561990427cb7b4a.1');
INSERT INTO "batch_rows" VALUES('night',6,'3120f7579736a6069a820b392fb3f6a1.1');
INSERT INTO "batch_rows" VALUES('night',7,'3f98ea9605abe795615236bad691b06b.1');
INSERT INTO "batch_rows" VALUES('quiz',0,'easy');
INSERT INTO "batch_rows" VALUES('quiz',1,'climbed');
INSERT INTO "batch_rows" VALUES('quiz',2,'dropped');
INSERT INTO "batch_rows" VALUES('quiz',3,'waiting');
INSERT INTO "batch_rows" VALUES('quiz',4,'outage');
CREATE TABLE batched_money (held INTEGER NOT NULL);
INSERT INTO "batched_money" VALUES(1018500);
CREATE TABLE calibration_rows (
    batch TEXT NOT NULL, rank INTEGER NOT NULL, chain_id INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER, standing TEXT NOT NULL, sampled INTEGER NOT NULL,
    matched INTEGER,
    PRIMARY KEY (batch, rank)
) WITHOUT ROWID;
INSERT INTO "calibration_rows" VALUES('labels',0,9,'ugctydxz2wep',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',1,10,'uyw9tyj4jfjm',0,'passing',1,1);
INSERT INTO "calibration_rows" VALUES('labels',2,12,'ewa6t8t9akfe',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',3,8,'jdsjtxndxz6j',0,'passing',1,1);
INSERT INTO "calibration_rows" VALUES('labels',4,11,'n37hv6dxc9h7',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',5,13,'jjcdwmysgpex',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',6,14,'k3paeb7462uc',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',7,7,'cbagmqsfjypf',0,'passing',0,NULL);
CREATE TABLE calibrations (
    batch TEXT PRIMARY KEY, tier TEXT NOT NULL, lane TEXT NOT NULL, compare TEXT NOT NULL,
    asked_sample INTEGER, tried TEXT NOT NULL, claim TEXT
) WITHOUT ROWID;
INSERT INTO "calibrations" VALUES('labels','heavy','acme/large','[]',NULL,'[[0.5, 0.8]]','[0.5, 0.8, 8, 0, 8]');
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
INSERT INTO "calls" VALUES(1,0,'knyenq6ycvwh',1,'answer','fast','acme','small',0,2057000,1.79835113337902069092e+09,'answered',120000,0,100,0,10,0,2.51000165939331054687e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(2,0,'vn5feam595n5',1,'answer','fast','acme','small',0,2060000,1.79835113367061424256e+09,'answered',120000,0,100,0,10,0,0.0118560791015625,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,1,'vn5feam595n5',2,'answer','fast','acme','small',0,2211000,1.79835113373577594759e+09,'answered',120000,0,100,0,10,0,2.033710479736328125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,2,'vuvuv2rqqdjw',1,'answer','medium','acme','middle',0,11055000,1.79835113534907650948e+09,'answered',600000,0,100,0,10,0,1.80558681488037109375e-01,'input=5 cached=5 write=5 write_1h=5 output=10',1,0,0,0);
INSERT INTO "calls" VALUES(3,0,'uaxbrertmpwa',1,'answer','fast','acme','small',0,2060000,1.79835113379012584682e+09,'answered',120000,0,100,0,10,0,6.3152313232421875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(3,1,'uaxbrertmpwa',2,'answer','fast','acme','small',0,2211000,1.79835113382118082043e+09,'answered',120000,0,100,0,10,0,3.1878948211669921875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,0,'ry6jr7tntjzk',1,'answer','fast','acme','small',0,2060000,1.79835113388217973703e+09,'answered',120000,0,100,0,10,0,2.07424163818359375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,1,'ry6jr7tntjzk',2,'answer','fast','acme','small',0,2211000,1.79835113392644023897e+09,'answered',120000,0,100,0,10,0,4.941463470458984375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,0,'aa6ec7sxt4qt',1,'answer','fast','acme','small',0,2059000,1.79835113398497056964e+09,'lane_down',0,0,0,0,0,0,1.6642093658447265625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,1,'aa6ec7sxt4qt',1,'answer','fast','other','mini',1,3059000,1.79835113403746032719e+09,'answered',130000,0,100,0,10,0,3.39248180389404296875e-02,'input=1 cached=1 write=1 write_1h=1 output=3',1,0,0,0);
INSERT INTO "calls" VALUES(7,0,'cbagmqsfjypf',1,'answer','fast','acme','small',0,2107000,1.79835114407384657857e+09,'answered',120000,0,100,0,10,0,0.289578914642334,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(8,0,'jdsjtxndxz6j',1,'answer','fast','acme','small',0,2107000,1.79835114409346461298e+09,'answered',120000,0,100,0,10,0,2.61449098587036132812e-01,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(8,1,'wvrur3fxumje',1,'answer','heavy','acme','large',0,42140000,1798351145.63788,'answered',2400000,0,100,0,10,0,2.4912166595458984375e-01,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0);
INSERT INTO "calls" VALUES(9,0,'ugctydxz2wep',1,'answer','fast','acme','small',0,2107000,1.79835114411591672897e+09,'answered',120000,0,100,0,10,0,2.73320674896240234375e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(10,0,'uyw9tyj4jfjm',1,'answer','fast','acme','small',0,2107000,1.79835114411651778216e+09,'answered',120000,0,100,0,10,0,2.61020183563232421875e-01,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(10,1,'mjtgxbfjc6b2',1,'answer','heavy','acme','large',0,42140000,1.79835114568115711215e+09,'answered',2400000,0,100,0,10,0,0.185899019241333,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0);
INSERT INTO "calls" VALUES(11,0,'n37hv6dxc9h7',1,'answer','fast','acme','small',0,2107000,1.79835114411669230458e+09,'answered',120000,0,100,0,10,0,2.53198862075805664062e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(12,0,'ewa6t8t9akfe',1,'answer','fast','acme','small',0,2107000,1.79835114417325615887e+09,'answered',120000,0,100,0,10,0,1.9342803955078125e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(13,0,'jjcdwmysgpex',1,'answer','fast','acme','small',0,2107000,1.79835114417393660546e+09,'answered',120000,0,100,0,10,0,1.7170619964599609375e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(14,0,'k3paeb7462uc',1,'answer','fast','acme','small',0,2107000,1.79835114417420434949e+09,'answered',120000,0,100,0,10,0,1.91051959991455078125e-01,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(15,0,'z2u2fken9eb8',1,'answer','fast','acme','small',0,1018500,1.7983511470922875405e+09,NULL,0,0,0,0,0,0,0.0,'',0,0,0,1);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1798351133.36704,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.7983511336676061154e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79835113378913307186e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79835113388148975371e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79835113398416209223e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(6,'/srv/registry.yaml','code_review','5c9e13d0b0496b55ed24d8ff64c845c8','task','','scan',NULL,1.79835114310675668711e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(7,'/srv/registry.yaml','general','81f07a8678ec748da9405a8285e0b7f5','task','labels','81f07a8678ec748da9405a8285e0b7f5.1',NULL,1.79835114406062555316e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(8,'/srv/registry.yaml','general','747cd58d5ab9c1398f9f1ff65e5c4bd2','task','labels','747cd58d5ab9c1398f9f1ff65e5c4bd2.1',NULL,1.79835114409141492847e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(9,'/srv/registry.yaml','general','8bebd97450823e4a062501fbf0ca8fc1','task','labels','8bebd97450823e4a062501fbf0ca8fc1.1',NULL,1.79835114409276103971e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(10,'/srv/registry.yaml','general','fd9765b6e9b9da91d57355a065f3f015','task','labels','fd9765b6e9b9da91d57355a065f3f015.1',NULL,1.79835114409619760507e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(11,'/srv/registry.yaml','general','bb866d9a27727fc79c5568526825f6e9','task','labels','bb866d9a27727fc79c5568526825f6e9.1',NULL,1.79835114409941864018e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(12,'/srv/registry.yaml','general','71ad7586ca7556f886613c37fb486bb4','task','labels','71ad7586ca7556f886613c37fb486bb4.1',NULL,1.79835114413108372683e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(13,'/srv/registry.yaml','general','d16d01753b23f8840de7b8181a1a27b2','task','labels','d16d01753b23f8840de7b8181a1a27b2.1',NULL,1.79835114414020490647e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(14,'/srv/registry.yaml','general','67145a9f20a616a18d1e2b9654133c1d','task','labels','67145a9f20a616a18d1e2b9654133c1d.1',NULL,1.79835114414210844044e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(15,'/srv/registry.yaml','general','739a6c2f008aec935129657e50d418ee','task','night','739a6c2f008aec935129657e50d418ee.1',NULL,1.7983511469776387215e+09,NULL,NULL,NULL,0,0);
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL, estimated INTEGER NOT NULL DEFAULT 0)
WITHOUT ROWID;
INSERT INTO "days" VALUES('2026-12-27',7330000,1018500,0);
CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL, reference INTEGER NOT NULL DEFAULT 0, provider_batch TEXT,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'knyenq6ycvwh',NULL,'fast','1',1.7983511333669378757e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,0,'vn5feam595n5',NULL,'fast','1',1.7983511336673762798e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,1,'vuvuv2rqqdjw','vn5feam595n5','medium','5',1.79835113374357795715e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,0,'uaxbrertmpwa',NULL,'fast','1',1.79835113378906345368e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,1,'x742zbe7c3xd','uaxbrertmpwa','medium','5',1.79835113383356213568e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,0,'ry6jr7tntjzk',NULL,'fast','1',1.79835113388142251965e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,1,'kcdhcx4sychg','ry6jr7tntjzk','medium','5',1.79835113394602298742e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(5,0,'aa6ec7sxt4qt',NULL,'fast','1',1.79835113398409771924e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(6,0,'x2b4t2me7zfh',NULL,'fast','1',1.79835114310643744465e+09,'staged','unsupported_input',NULL,'["acme/small cannot read /srv/work/scan.png"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(6,1,'jv8bzvs2hv8q','x2b4t2me7zfh','heavy','20',1.79835114310698032376e+09,'pending',NULL,NULL,'[]','staged','unsupported_input','["acme/small cannot read /srv/work/scan.png"]',532800000,0,0,NULL);
INSERT INTO "dispatches" VALUES(7,0,'cbagmqsfjypf',NULL,'fast','1',1.79835114406052184107e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(8,0,'jdsjtxndxz6j',NULL,'fast','1',1.79835114409129905705e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(8,1,'wvrur3fxumje','jdsjtxndxz6j','heavy','20',1.79835114545683765405e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL);
INSERT INTO "dispatches" VALUES(9,0,'ugctydxz2wep',NULL,'fast','1',1.7983511440926625729e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(10,0,'uyw9tyj4jfjm',NULL,'fast','1',1.7983511440961375237e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(10,1,'mjtgxbfjc6b2','uyw9tyj4jfjm','heavy','20',1.79835114542468738549e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL);
INSERT INTO "dispatches" VALUES(11,0,'n37hv6dxc9h7',NULL,'fast','1',1.7983511440993621349e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(12,0,'ewa6t8t9akfe',NULL,'fast','1',1.7983511441309680939e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(13,0,'jjcdwmysgpex',NULL,'fast','1',1.79835114414010214809e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(14,0,'k3paeb7462uc',NULL,'fast','1',1.79835114414202070238e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(15,0,'z2u2fken9eb8',NULL,'fast','1',1.79835114697754573824e+09,'pending',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,'gfn6mkbnp3pq');
CREATE TABLE file_uses (
    chain_id INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (chain_id, sha256)
) WITHOUT ROWID;
INSERT INTO "file_uses" VALUES(6,'9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4');
INSERT INTO "file_uses" VALUES(6,'b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873');
CREATE TABLE files (sha256 TEXT PRIMARY KEY, is_text INTEGER NOT NULL, content BLOB NOT NULL);
INSERT INTO "files" VALUES('b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873',1,X'436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20');
INSERT INTO "files" VALUES('9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4',0,X'89504E470D0A1A0A0000000D49484452000000280000001E0802000000D1BFCB8A0000002949444154789CEDCD31010000080320B57F67ADE0B7070AD05B19137AC562B1582C168BC562B158FC70D746013B006D0F6A0000000049454E44AE426082');
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'vuvuv2rqqdjw','promoted','promote, at most $0.0403','ops (pid 19256)',1.79835113526960682864e+09);
INSERT INTO "notes" VALUES(3,0,'x742zbe7c3xd','discarded','by the operator','ops',1.79835113636291456218e+09);
INSERT INTO "notes" VALUES(8,0,'wvrur3fxumje','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops (pid 20063)',1.7983511454571094513e+09);
INSERT INTO "notes" VALUES(8,1,'wvrur3fxumje','promoted','calibrate, at most $0.0421','ops (pid 20063)',1.79835114558743643757e+09);
INSERT INTO "notes" VALUES(10,0,'mjtgxbfjc6b2','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops (pid 20063)',1.79835114542495250701e+09);
INSERT INTO "notes" VALUES(10,1,'mjtgxbfjc6b2','promoted','calibrate, at most $0.0421','ops (pid 20063)',1.79835114558668613437e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE provider_batches (
    token TEXT PRIMARY KEY, batch TEXT NOT NULL, lane TEXT NOT NULL, account TEXT NOT NULL,
    discount TEXT NOT NULL, owner TEXT, stage TEXT NOT NULL, requests INTEGER NOT NULL,
    sent_at REAL NOT NULL, file_id TEXT, remote_id TEXT
) WITHOUT ROWID;
INSERT INTO "provider_batches" VALUES('gfn6mkbnp3pq','night','acme/small','599798ff500f4f10','0.5','a98bda221a79d611','out',1,1.7983511472113966942e+09,'file-1000','batch_1001');
CREATE TABLE row_data (
    batch TEXT NOT NULL, key TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (batch, key)
);
INSERT INTO "row_data" VALUES('quiz','easy','{"key": "easy", "prompt": "Capital of France? (easy)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','climbed','{"key": "climbed", "prompt": "Capital of France? (climbed)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','dropped','{"key": "dropped", "prompt": "Capital of France? (dropped)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','waiting','{"key": "waiting", "prompt": "Capital of France? (waiting)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('quiz','outage','{"key": "outage", "prompt": "Capital of France? (outage)", "equals": "Paris"}');
INSERT INTO "row_data" VALUES('labels','81f07a8678ec748da9405a8285e0b7f5.1','{"n": 0}');
INSERT INTO "row_data" VALUES('labels','747cd58d5ab9c1398f9f1ff65e5c4bd2.1','{"n": 1}');
INSERT INTO "row_data" VALUES('labels','8bebd97450823e4a062501fbf0ca8fc1.1','{"n": 2}');
INSERT INTO "row_data" VALUES('labels','fd9765b6e9b9da91d57355a065f3f015.1','{"n": 3}');
INSERT INTO "row_data" VALUES('labels','bb866d9a27727fc79c5568526825f6e9.1','{"n": 4}');
INSERT INTO "row_data" VALUES('labels','71ad7586ca7556f886613c37fb486bb4.1','{"n": 5}');
INSERT INTO "row_data" VALUES('labels','d16d01753b23f8840de7b8181a1a27b2.1','{"n": 6}');
INSERT INTO "row_data" VALUES('labels','67145a9f20a616a18d1e2b9654133c1d.1','{"n": 7}');
INSERT INTO "row_data" VALUES('night','739a6c2f008aec935129657e50d418ee.1','{"n": 0}');
INSERT INTO "row_data" VALUES('night','c99e6d18b2f82899ac26ef43c7091199.1','{"n": 1}');
INSERT INTO "row_data" VALUES('night','d6bb2de4eafc7c244e9081021a324c70.1','{"n": 2}');
INSERT INTO "row_data" VALUES('night','50e753cf63826b7dbfa5d3eed1fe6feb.1','{"n": 3}');
INSERT INTO "row_data" VALUES('night','1711ec4ab774cef2789da91161459cfb.1','{"n": 4}');
INSERT INTO "row_data" VALUES('night','71dae75cced280a37561990427cb7b4a.1','{"n": 5}');
INSERT INTO "row_data" VALUES('night','3120f7579736a6069a820b392fb3f6a1.1','{"n": 6}');
INSERT INTO "row_data" VALUES('night','3f98ea9605abe795615236bad691b06b.1','{"n": 7}');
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
INSERT INTO "tasks" VALUES(6,0,'{"prompt": "Read it.", "system": {"sha256": "b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873"}, "files": [{"path": "/srv/work/scan.png", "original": {"sha256": "9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4", "media_type": "image/png"}}], "cwd": "/", "task_class": "code_review"}');
INSERT INTO "tasks" VALUES(6,1,'{"prompt": "Read it.", "system": {"sha256": "b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873"}, "files": [{"path": "/srv/work/scan.png", "original": {"sha256": "9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4", "media_type": "image/png"}}], "cwd": "/", "task_class": "code_review"}');
INSERT INTO "tasks" VALUES(7,0,'{"prompt": "Row 0", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(8,0,'{"prompt": "Row 1", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(9,0,'{"prompt": "Row 2", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(10,0,'{"prompt": "Row 3", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(11,0,'{"prompt": "Row 4", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(12,0,'{"prompt": "Row 5", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(13,0,'{"prompt": "Row 6", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(14,0,'{"prompt": "Row 7", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(10,1,'{"prompt": "Row 3", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(8,1,'{"prompt": "Row 1", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(15,0,'{"prompt": "Row 0", "cwd": "/"}');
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
