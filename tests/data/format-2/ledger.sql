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
INSERT INTO "attempts" VALUES(1,0,'rx2aacfpy42y',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,0,'g7p36vm3fbp7',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,1,'g7p36vm3fbp7',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,0,'cxtsh5un9p2t',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(3,1,'cxtsh5un9p2t',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,0,'va95y7cshxux',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(4,1,'va95y7cshxux',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(5,0,'yefn75ecv2fe',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(2,2,'wtuwh73vzv8w',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(14,0,'se6j3z5r7437',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(8,0,'wzrf2w8jvavr',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(11,0,'ze9qshwcxh7a',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(13,0,'dv6f5u4dw5gw',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(10,0,'n8hfyuaspk88',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(9,0,'hqj4446ktxhr',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(7,0,'pcfhycd79cvb',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(12,0,'ez4tb66deeaj',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(11,1,'benf2bec8u79',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
INSERT INTO "attempts" VALUES(10,1,'tmhcfwavjcf3',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0);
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
INSERT INTO "calibration_rows" VALUES('labels',0,8,'wzrf2w8jvavr',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',1,13,'dv6f5u4dw5gw',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',2,10,'n8hfyuaspk88',0,'passing',1,1);
INSERT INTO "calibration_rows" VALUES('labels',3,14,'se6j3z5r7437',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',4,12,'ez4tb66deeaj',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',5,11,'ze9qshwcxh7a',0,'passing',1,1);
INSERT INTO "calibration_rows" VALUES('labels',6,7,'pcfhycd79cvb',0,'passing',0,NULL);
INSERT INTO "calibration_rows" VALUES('labels',7,9,'hqj4446ktxhr',0,'passing',0,NULL);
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
INSERT INTO "calls" VALUES(1,0,'rx2aacfpy42y',1,'answer','fast','acme','small',0,2057000,1.79835180181850218771e+09,'answered',120000,0,100,0,10,0,4.1379451751708984375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(2,0,'g7p36vm3fbp7',1,'answer','fast','acme','small',0,2060000,1.7983518018645982742e+09,'answered',120000,0,100,0,10,0,8.490085601806640625e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,1,'g7p36vm3fbp7',2,'answer','fast','acme','small',0,2211000,1.79835180187062215802e+09,'answered',120000,0,100,0,10,0,8.4972381591796875e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(2,2,'wtuwh73vzv8w',1,'answer','medium','acme','middle',0,11055000,1.79835180214465188979e+09,'answered',600000,0,100,0,10,0,4.156970977783203125e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0,0,0);
INSERT INTO "calls" VALUES(3,0,'cxtsh5un9p2t',1,'answer','fast','acme','small',0,2060000,1.79835180187746262545e+09,'answered',120000,0,100,0,10,0,7.774829864501953125e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(3,1,'cxtsh5un9p2t',2,'answer','fast','acme','small',0,2211000,1.79835180188082456587e+09,'answered',120000,0,100,0,10,0,7.06195831298828125e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,0,'va95y7cshxux',1,'answer','fast','acme','small',0,2060000,1.79835180188744783399e+09,'answered',120000,0,100,0,10,0,8.37802886962890625e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(4,1,'va95y7cshxux',2,'answer','fast','acme','small',0,2211000,1.7983518018909170628e+09,'answered',120000,0,100,0,10,0,7.3146820068359375e-04,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,0,'yefn75ecv2fe',1,'answer','fast','acme','small',0,2059000,1.79835180189841556549e+09,'lane_down',0,0,0,0,0,0,4.391193389892578125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(5,1,'yefn75ecv2fe',1,'answer','fast','other','mini',1,3059000,1.79835180190609765049e+09,'answered',130000,0,100,0,10,0,0.0015869140625,'input=1 cached=1 write=1 write_1h=1 output=3',1,0,0,0);
INSERT INTO "calls" VALUES(7,0,'pcfhycd79cvb',1,'answer','fast','acme','small',0,2107000,1.79835180418486022951e+09,'answered',120000,0,100,0,10,0,4.913806915283203125e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(8,0,'wzrf2w8jvavr',1,'answer','fast','acme','small',0,2107000,1.79835180418723440164e+09,'answered',120000,0,100,0,10,0,4.79609966278076171875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(9,0,'hqj4446ktxhr',1,'answer','fast','acme','small',0,2107000,1.79835180418921136854e+09,'answered',120000,0,100,0,10,0,3.192806243896484375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(10,0,'n8hfyuaspk88',1,'answer','fast','acme','small',0,2107000,1.79835180419708156587e+09,'answered',120000,0,100,0,10,0,3.24018001556396484375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(10,1,'tmhcfwavjcf3',1,'answer','heavy','acme','large',0,42140000,1.79835180449277281765e+09,'answered',2400000,0,100,0,10,0,4.03187274932861328125e-02,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0);
INSERT INTO "calls" VALUES(11,0,'ze9qshwcxh7a',1,'answer','fast','acme','small',0,2107000,1.79835180419721341136e+09,'answered',120000,0,100,0,10,0,3.48713397979736328125e-02,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0);
INSERT INTO "calls" VALUES(11,1,'benf2bec8u79',1,'answer','heavy','acme','large',0,42140000,1.79835180449302577967e+09,'answered',2400000,0,100,0,10,0,3.53367328643798828125e-02,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0);
INSERT INTO "calls" VALUES(12,0,'ez4tb66deeaj',1,'answer','fast','acme','small',0,2107000,1.79835180419742774967e+09,'answered',120000,0,100,0,10,0,3.60686779022216796875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(13,0,'dv6f5u4dw5gw',1,'answer','fast','acme','small',0,2107000,1.79835180419755482671e+09,'answered',120000,0,100,0,10,0,3.33316326141357421875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(14,0,'se6j3z5r7437',1,'answer','fast','acme','small',0,2107000,1.79835180419766974446e+09,'answered',120000,0,100,0,10,0,3.12874317169189453125e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0);
INSERT INTO "calls" VALUES(15,0,'gkfvwx4ygae8',1,'answer','fast','acme','small',0,1018500,1.79835180482847785954e+09,NULL,0,0,0,0,0,0,0.0,'',0,0,0,1);
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79835180181513524058e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79835180186374163626e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79835180187687301636e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79835180188718700413e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79835180189798879619e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(6,'/srv/registry.yaml','code_review','f45407739514b822698fc5072f9ad995','task','','scan',NULL,1.79835180394083738331e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(7,'/srv/registry.yaml','general','81f07a8678ec748da9405a8285e0b7f5','task','labels','81f07a8678ec748da9405a8285e0b7f5.1',NULL,1.79835180417923069006e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(8,'/srv/registry.yaml','general','747cd58d5ab9c1398f9f1ff65e5c4bd2','task','labels','747cd58d5ab9c1398f9f1ff65e5c4bd2.1',NULL,1.79835180417974948878e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(9,'/srv/registry.yaml','general','8bebd97450823e4a062501fbf0ca8fc1','task','labels','8bebd97450823e4a062501fbf0ca8fc1.1',NULL,1.79835180418002438546e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(10,'/srv/registry.yaml','general','fd9765b6e9b9da91d57355a065f3f015','task','labels','fd9765b6e9b9da91d57355a065f3f015.1',NULL,1.7983518041829807758e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(11,'/srv/registry.yaml','general','bb866d9a27727fc79c5568526825f6e9','task','labels','bb866d9a27727fc79c5568526825f6e9.1',NULL,1.79835180418351054188e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(12,'/srv/registry.yaml','general','71ad7586ca7556f886613c37fb486bb4','task','labels','71ad7586ca7556f886613c37fb486bb4.1',NULL,1.79835180418400120737e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(13,'/srv/registry.yaml','general','d16d01753b23f8840de7b8181a1a27b2','task','labels','d16d01753b23f8840de7b8181a1a27b2.1',NULL,1.79835180418447303772e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(14,'/srv/registry.yaml','general','67145a9f20a616a18d1e2b9654133c1d','task','labels','67145a9f20a616a18d1e2b9654133c1d.1',NULL,1.79835180418749737739e+09,NULL,NULL,NULL,0,0);
INSERT INTO "chains" VALUES(15,'/srv/registry.yaml','general','739a6c2f008aec935129657e50d418ee','task','night','739a6c2f008aec935129657e50d418ee.1',NULL,1.79835180479106354709e+09,NULL,NULL,NULL,0,0);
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
INSERT INTO "dispatches" VALUES(1,0,'rx2aacfpy42y',NULL,'fast','1',1.79835180181509089467e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,0,'g7p36vm3fbp7',NULL,'fast','1',1.79835180186369824415e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(2,1,'wtuwh73vzv8w','g7p36vm3fbp7','medium','5',1.79835180187291049955e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,0,'cxtsh5un9p2t',NULL,'fast','1',1.79835180187684750552e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(3,1,'sbv58aewkgc8','cxtsh5un9p2t','medium','5',1.79835180188281345365e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,0,'va95y7cshxux',NULL,'fast','1',1.79835180188716340062e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(4,1,'ecceyrargm8u','va95y7cshxux','medium','5',1.79835180189260077478e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL);
INSERT INTO "dispatches" VALUES(5,0,'yefn75ecv2fe',NULL,'fast','1',1.79835180189796352387e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(6,0,'k97ahpattbzc',NULL,'fast','1',1.79835180394073724748e+09,'staged','unsupported_input',NULL,'["acme/small cannot read /srv/work/scan.png"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(6,1,'gfbaquwfku5g','k97ahpattbzc','heavy','20',1.7983518039410114289e+09,'pending',NULL,NULL,'[]','staged','unsupported_input','["acme/small cannot read /srv/work/scan.png"]',532800000,0,0,NULL);
INSERT INTO "dispatches" VALUES(7,0,'pcfhycd79cvb',NULL,'fast','1',1.79835180417917776104e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(8,0,'wzrf2w8jvavr',NULL,'fast','1',1.79835180417971849439e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(9,0,'hqj4446ktxhr',NULL,'fast','1',1.79835180417999982837e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(10,0,'n8hfyuaspk88',NULL,'fast','1',1.79835180418294382099e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(10,1,'tmhcfwavjcf3','n8hfyuaspk88','heavy','20',1.79835180447154092788e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL);
INSERT INTO "dispatches" VALUES(11,0,'ze9qshwcxh7a',NULL,'fast','1',1.79835180418347930905e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(11,1,'benf2bec8u79','ze9qshwcxh7a','heavy','20',1.79835180447300457956e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL);
INSERT INTO "dispatches" VALUES(12,0,'ez4tb66deeaj',NULL,'fast','1',1.79835180418396949767e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(13,0,'dv6f5u4dw5gw',NULL,'fast','1',1.79835180418444657321e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(14,0,'se6j3z5r7437',NULL,'fast','1',1.79835180418746280674e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL);
INSERT INTO "dispatches" VALUES(15,0,'gkfvwx4ygae8',NULL,'fast','1',1.79835180479099512101e+09,'pending',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,'n3ust4weeuyg');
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
INSERT INTO "notes" VALUES(2,0,'wtuwh73vzv8w','promoted','promote, at most $0.0403','ops (pid 11461)',1.79835180213924074169e+09);
INSERT INTO "notes" VALUES(3,0,'sbv58aewkgc8','discarded','by the operator','ops',1.79835180241785812377e+09);
INSERT INTO "notes" VALUES(10,0,'tmhcfwavjcf3','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops (pid 11754)',1.7983518044716846943e+09);
INSERT INTO "notes" VALUES(10,1,'tmhcfwavjcf3','promoted','calibrate, at most $0.0421','ops (pid 11754)',1.7983518044872174263e+09);
INSERT INTO "notes" VALUES(11,0,'benf2bec8u79','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops (pid 11754)',1.79835180447317719452e+09);
INSERT INTO "notes" VALUES(11,1,'benf2bec8u79','promoted','calibrate, at most $0.0421','ops (pid 11754)',1.7983518044857375622e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE provider_batches (
    token TEXT PRIMARY KEY, batch TEXT NOT NULL, lane TEXT NOT NULL, account TEXT NOT NULL,
    discount TEXT NOT NULL, prices TEXT NOT NULL, owner TEXT, stage TEXT NOT NULL,
    requests INTEGER NOT NULL, sent_at REAL NOT NULL, file_id TEXT, remote_id TEXT
) WITHOUT ROWID;
INSERT INTO "provider_batches" VALUES('n3ust4weeuyg','night','acme/small','44565125a6086d29','0.5','{"cost_input_per_mtok":"1","cost_output_per_mtok":"2","cost_cached_input_per_mtok":null,"cost_cache_write_per_mtok":null,"cost_cache_write_1h_per_mtok":null,"long_prompt":null,"off_peak":null}','43d245b6811eba1e','out',1,1.79835180485223484038e+09,'file-1000','batch_1001');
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
INSERT INTO "tasks" VALUES(11,1,'{"prompt": "Row 4", "choices": ["Paris", "Lyon"], "cwd": "/"}');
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
