PRAGMA application_id = 1279345746;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE attempts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, number INTEGER NOT NULL, tier_cost TEXT, lane TEXT, verdict TEXT,
    failure TEXT, checks_passed INTEGER NOT NULL, unmet_checks TEXT NOT NULL, weight TEXT,
    reasons TEXT NOT NULL, text TEXT, patch BLOB, changed_files TEXT NOT NULL DEFAULT '[]', confidence REAL, agreed INTEGER NOT NULL DEFAULT 0, field_confidence TEXT, model TEXT,
    PRIMARY KEY (chain_id, seq)
);
INSERT INTO "attempts" VALUES(1,0,'x4zx4bc62afr',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(2,0,'dyvpub6r559t',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(2,1,'dyvpub6r559t',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(3,0,'bngfzb6jhh35',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(3,1,'bngfzb6jhh35',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(4,0,'kqa8tfum2pd9',1,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(4,1,'kqa8tfum2pd9',2,'1','acme/small','failed','verification_failed',0,'["6d3ea9d11c44"]','light','["expected exactly ''Paris'', got ''Lyon''"]','Lyon',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(5,0,'hfsy5nq7h34g',1,'1','other/mini','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'mini');
INSERT INTO "attempts" VALUES(2,2,'s6c39n8r48kr',1,'5','acme/middle','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'middle');
INSERT INTO "attempts" VALUES(9,0,'khbf3hgkmd66',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(11,0,'jkf2zhgqbfrn',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(7,0,'yvbsxshazw49',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(8,0,'q48ect8f4n76',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(14,0,'fqxk9bxy9ttb',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(10,0,'c3b8ughrhygf',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(13,0,'azkrvy9399ua',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(12,0,'av8zkwebccnk',1,'1','acme/small','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'small');
INSERT INTO "attempts" VALUES(9,1,'pkjnsgbz57jj',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'large');
INSERT INTO "attempts" VALUES(7,1,'twn7jt5h748p',1,'20','acme/large','passed',NULL,1,'[]','light','[]','Paris',NULL,'[]',NULL,0,NULL,'large');
CREATE TABLE audits (
    chain_id INTEGER PRIMARY KEY, correct INTEGER NOT NULL, who TEXT NOT NULL, at REAL NOT NULL
);
CREATE TABLE batched_money (held INTEGER NOT NULL);
INSERT INTO "batched_money" VALUES(1018500);
CREATE TABLE calls (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, role TEXT NOT NULL, tier TEXT NOT NULL,
    provider TEXT NOT NULL, model TEXT NOT NULL, fallback INTEGER NOT NULL,
    reserved INTEGER NOT NULL, started_at REAL NOT NULL, outcome TEXT, cost INTEGER NOT NULL,
    estimated INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
    tool_calls INTEGER NOT NULL, seconds REAL NOT NULL, prices TEXT NOT NULL,
    accepted INTEGER NOT NULL, unverified INTEGER NOT NULL, cache_saved INTEGER NOT NULL DEFAULT 0, batched INTEGER NOT NULL DEFAULT 0, who TEXT, host TEXT,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "calls" VALUES(1,0,'x4zx4bc62afr',1,'answer','fast','acme','small',0,2057000,1.79863151194790816308e+09,'answered',120000,0,100,0,10,0,5.26626110076904296875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(2,0,'dyvpub6r559t',1,'answer','fast','acme','small',0,2060000,1.79863151201019620898e+09,'answered',120000,0,100,0,10,0,1.21784210205078125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(2,1,'dyvpub6r559t',2,'answer','fast','acme','small',0,2211000,1.79863151201776099198e+09,'answered',120000,0,100,0,10,0,1.32846832275390625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(2,2,'s6c39n8r48kr',1,'answer','medium','acme','middle',0,11055000,1.7986315123785073757e+09,'answered',600000,0,100,0,10,0,5.26340007781982421875e-02,'input=5 cached=5 write=5 write_1h=5 output=10',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(3,0,'bngfzb6jhh35',1,'answer','fast','acme','small',0,2060000,1798631512.02311,'answered',120000,0,100,0,10,0,1.287937164306640625e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(3,1,'bngfzb6jhh35',2,'answer','fast','acme','small',0,2211000,1.79863151203032779691e+09,'answered',120000,0,100,0,10,0,1.2390613555908203125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(4,0,'kqa8tfum2pd9',1,'answer','fast','acme','small',0,2060000,1.79863151203536152837e+09,'answered',120000,0,100,0,10,0,1.78241729736328125e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(4,1,'kqa8tfum2pd9',2,'answer','fast','acme','small',0,2211000,1.79863151204139018056e+09,'answered',120000,0,100,0,10,0,1.1889934539794921875e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(5,0,'hfsy5nq7h34g',1,'answer','fast','acme','small',0,2059000,1.79863151204639410969e+09,'lane_down',0,0,0,0,0,0,7.2572231292724609375e-03,'input=1 cached=1 write=1 write_1h=1 output=2',0,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(5,1,'hfsy5nq7h34g',1,'answer','fast','other','mini',1,3059000,1.79863151205832362176e+09,'answered',130000,0,100,0,10,0,2.3744106292724609375e-03,'input=1 cached=1 write=1 write_1h=1 output=3',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(7,0,'yvbsxshazw49',1,'answer','fast','acme','small',0,2107000,1.79863151508566403383e+09,'answered',120000,0,100,0,10,0,5.87394237518310546875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(7,1,'twn7jt5h748p',1,'answer','heavy','acme','large',0,42140000,1.79863151548973846435e+09,'answered',2400000,0,100,0,10,0,5.34770488739013671875e-02,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(8,0,'q48ect8f4n76',1,'answer','fast','acme','small',0,2107000,1.79863151508992314339e+09,'answered',120000,0,100,0,10,0,5.96370697021484375e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(9,0,'khbf3hgkmd66',1,'answer','fast','acme','small',0,2107000,1.79863151509014987947e+09,'answered',120000,0,100,0,10,0,5.6971073150634765625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(9,1,'pkjnsgbz57jj',1,'answer','heavy','acme','large',0,42140000,1.79863151548952865605e+09,'answered',2400000,0,100,0,10,0,5.2587985992431640625e-02,'input=20 cached=20 write=20 write_1h=20 output=40',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(10,0,'c3b8ughrhygf',1,'answer','fast','acme','small',0,2107000,1.79863151509264588352e+09,'answered',120000,0,100,0,10,0,5.0531864166259765625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(11,0,'jkf2zhgqbfrn',1,'answer','fast','acme','small',0,2107000,1.79863151509787940981e+09,'answered',120000,0,100,0,10,0,4.6591281890869140625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(12,0,'av8zkwebccnk',1,'answer','fast','acme','small',0,2107000,1.79863151509831428525e+09,'answered',120000,0,100,0,10,0,5.28247356414794921875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(13,0,'azkrvy9399ua',1,'answer','fast','acme','small',0,2107000,1.79863151509861683846e+09,'answered',120000,0,100,0,10,0,5.21051883697509765625e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(14,0,'fqxk9bxy9ttb',1,'answer','fast','acme','small',0,2107000,1.79863151509931731225e+09,'answered',120000,0,100,0,10,0,4.96928691864013671875e-02,'input=1 cached=1 write=1 write_1h=1 output=2',1,0,0,0,'ops','cron');
INSERT INTO "calls" VALUES(15,0,'yjke2pyvnqq2',1,'answer','fast','acme','small',0,1018500,1.798631515916438818e+09,NULL,0,0,0,0,0,0,0.0,'',0,0,0,1,'ops','cron');
CREATE TABLE chains (
    id INTEGER PRIMARY KEY,
    registry TEXT NOT NULL, task_class TEXT NOT NULL, fingerprint TEXT NOT NULL,
    kind TEXT NOT NULL, batch TEXT NOT NULL, key TEXT, mode TEXT, created_at REAL NOT NULL,
    origin TEXT, owner TEXT, holder TEXT, pruned INTEGER NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0
, question TEXT, stale TEXT, rechecked INTEGER NOT NULL DEFAULT 0, covered INTEGER NOT NULL DEFAULT 0, reads TEXT NOT NULL DEFAULT '[]', content TEXT, output TEXT, output_root TEXT, replaces TEXT, home TEXT);
INSERT INTO "chains" VALUES(1,'/srv/registry.yaml','general','ef51f2b64fa7393c39bf3ed2162a2ad2','task','quiz','easy',NULL,1.79863151194379329686e+09,NULL,NULL,NULL,0,0,'d1e8f1a1d40676d87ddbe19f8fe0a3da',NULL,0,0,'["prompt", "system", "system_file", "examples", "repo", "write", "edit"]','31748a6303ffcdbacd044a0f8350a073',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(2,'/srv/registry.yaml','general','ad3f67d8f2fcef4f98f368d55aa95386','task','quiz','climbed',NULL,1.79863151200731754305e+09,NULL,NULL,NULL,0,0,'22a0ea5334e0c4a8545049e22489f59b',NULL,0,0,'["prompt", "system", "system_file", "examples", "repo", "write", "edit"]','da1786518539d59fe615880c0c88fc8a',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(3,'/srv/registry.yaml','general','f5af5f77d1f28b6c1455faaa66ea510e','task','quiz','dropped',NULL,1.79863151202094268803e+09,NULL,NULL,NULL,0,0,'8eec4968a2a39ccdc53c9919bf23a864',NULL,0,0,'["prompt", "system", "system_file", "examples", "repo", "write", "edit"]','8ce205a349bcf6e15f6e285275383172',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(4,'/srv/registry.yaml','general','a8c5fc77e80becaba74eeebb6af06840','task','quiz','waiting',NULL,1.79863151203335452075e+09,NULL,NULL,NULL,0,0,'660a097aebf6b45777e0927d4e388db3',NULL,0,0,'["prompt", "system", "system_file", "examples", "repo", "write", "edit"]','c5a71e4644d377bbc1415be91b80047f',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(5,'/srv/registry.yaml','general','92682b459c3ef1e3be346bef19be0844','task','quiz','outage',NULL,1.79863151204430627826e+09,NULL,NULL,NULL,0,0,'3917d16c947fd4dfa00ccd79960773eb',NULL,0,0,'["prompt", "system", "system_file", "examples", "repo", "write", "edit"]','ad151a1c9861e44dc38f6b3f429d19cd',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(6,'/srv/registry.yaml','code_review','161abd242499de345c54bad273e7b1d3','task','','scan',NULL,1.79863151474785661694e+09,NULL,NULL,NULL,0,0,'161abd242499de345c54bad273e7b1d3',NULL,0,0,'[]',NULL,NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(7,'/srv/registry.yaml','general','81f07a8678ec748da9405a8285e0b7f5','task','labels','8e7ecc4894c89174dc9c076db31bd4c8.1',NULL,1.79863151507787108421e+09,NULL,NULL,NULL,0,0,'81f07a8678ec748da9405a8285e0b7f5',NULL,0,1,'["n"]','03c7b2a8e0bdc73d53d6592375a0b6b8',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(8,'/srv/registry.yaml','general','747cd58d5ab9c1398f9f1ff65e5c4bd2','task','labels','f4c8f6679526dd6542dc7ca1534fc8fa.1',NULL,1.79863151507850503921e+09,NULL,NULL,NULL,0,0,'747cd58d5ab9c1398f9f1ff65e5c4bd2',NULL,0,1,'["n"]','53f3e4c5da71432a50f8bb1328ed8a97',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(9,'/srv/registry.yaml','general','fd9765b6e9b9da91d57355a065f3f015','task','labels','0515faa508a128c6fcce4acc5ea3a83e.1',NULL,1.79863151507929229736e+09,NULL,NULL,NULL,0,0,'fd9765b6e9b9da91d57355a065f3f015',NULL,0,1,'["n"]','c384bbbe36ca71391731406d61590831',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(10,'/srv/registry.yaml','general','8bebd97450823e4a062501fbf0ca8fc1','task','labels','89e7988d32c31a41766360bde9f9a24c.1',NULL,1.79863151507903289792e+09,NULL,NULL,NULL,0,0,'8bebd97450823e4a062501fbf0ca8fc1',NULL,0,1,'["n"]','7b35b4bd98049865bf2d9881ccc54be3',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(11,'/srv/registry.yaml','general','bb866d9a27727fc79c5568526825f6e9','task','labels','73f66d1866874fab6c6ce5f356a9bf27.1',NULL,1.7986315150799098015e+09,NULL,NULL,NULL,0,0,'bb866d9a27727fc79c5568526825f6e9',NULL,0,1,'["n"]','1692b245f2efe3aa58567760087491f9',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(12,'/srv/registry.yaml','general','71ad7586ca7556f886613c37fb486bb4','task','labels','b488461d0832eee777b7904d1b47e971.1',NULL,1.79863151508013296127e+09,NULL,NULL,NULL,0,0,'71ad7586ca7556f886613c37fb486bb4',NULL,0,1,'["n"]','9fc9dccfe2d5e9f4e7fcc65013c51ffc',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(13,'/srv/registry.yaml','general','d16d01753b23f8840de7b8181a1a27b2','task','labels','c1954b7b06d668ae6254d5fc41e29d43.1',NULL,1.79863151508062481882e+09,NULL,NULL,NULL,0,0,'d16d01753b23f8840de7b8181a1a27b2',NULL,0,1,'["n"]','19488f079bbda34be127ad7cf37fb2ee',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(14,'/srv/registry.yaml','general','67145a9f20a616a18d1e2b9654133c1d','task','labels','f97001ae969a2491fd3d7135d4b890f5.1',NULL,1.79863151508095240596e+09,NULL,NULL,NULL,0,0,'67145a9f20a616a18d1e2b9654133c1d',NULL,0,1,'["n"]','fa55e48acbd96d6a8dac0119a9f65f5f',NULL,NULL,NULL,'ops@cron');
INSERT INTO "chains" VALUES(15,'/srv/registry.yaml','general','739a6c2f008aec935129657e50d418ee','task','night','8e7ecc4894c89174dc9c076db31bd4c8.1',NULL,1.7986315158792672157e+09,NULL,NULL,NULL,0,0,'739a6c2f008aec935129657e50d418ee',NULL,0,0,'["n"]','03c7b2a8e0bdc73d53d6592375a0b6b8',NULL,NULL,NULL,'ops@cron');
CREATE TABLE claim_rows (
    chain_id INTEGER PRIMARY KEY, claim_id INTEGER NOT NULL, rank INTEGER,
    dispatch_id TEXT NOT NULL, attempt INTEGER, state TEXT NOT NULL, sampled INTEGER NOT NULL,
    matched INTEGER, risk REAL, chance REAL, coin REAL, kept INTEGER
);
INSERT INTO "claim_rows" VALUES(7,1,3,'yvbsxshazw49',0,'passing',1,1,NULL,NULL,NULL,0);
INSERT INTO "claim_rows" VALUES(8,1,2,'q48ect8f4n76',0,'passing',0,NULL,NULL,NULL,NULL,1);
INSERT INTO "claim_rows" VALUES(9,1,4,'khbf3hgkmd66',0,'passing',1,1,NULL,NULL,NULL,0);
INSERT INTO "claim_rows" VALUES(10,1,5,'c3b8ughrhygf',0,'passing',0,NULL,NULL,NULL,NULL,1);
INSERT INTO "claim_rows" VALUES(11,1,6,'jkf2zhgqbfrn',0,'passing',0,NULL,NULL,NULL,NULL,1);
INSERT INTO "claim_rows" VALUES(12,1,0,'av8zkwebccnk',0,'passing',0,NULL,NULL,NULL,NULL,1);
INSERT INTO "claim_rows" VALUES(13,1,7,'azkrvy9399ua',0,'passing',0,NULL,NULL,NULL,NULL,1);
INSERT INTO "claim_rows" VALUES(14,1,1,'fqxk9bxy9ttb',0,'passing',0,NULL,NULL,NULL,NULL,1);
CREATE TABLE claims (
    id INTEGER PRIMARY KEY, batch TEXT NOT NULL, method TEXT NOT NULL, tier TEXT NOT NULL,
    lane TEXT NOT NULL, model TEXT, question TEXT, compare TEXT NOT NULL, match REAL,
    confidence REAL, ended TEXT, started_at REAL NOT NULL, updated_at REAL NOT NULL,
    details TEXT NOT NULL
);
INSERT INTO "claims" VALUES(1,'labels','sample','heavy','acme/large','large','8c76a1ee59a378c99e3e9ad11ce088b9','[]',0.5,0.8,NULL,1.79863151545750355724e+09,1.79863151555247831347e+09,'{"tried": [[0.5, 0.8, []]]}');
CREATE TABLE cooldowns (
    scope TEXT NOT NULL, account TEXT NOT NULL, failure TEXT NOT NULL, reason TEXT NOT NULL,
    until REAL NOT NULL, started_at REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (scope, account)
) WITHOUT ROWID;
CREATE TABLE corrected_tables (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE days (day TEXT PRIMARY KEY, spent INTEGER NOT NULL, held INTEGER NOT NULL, estimated INTEGER NOT NULL DEFAULT 0)
WITHOUT ROWID;
INSERT INTO "days" VALUES('2026-12-30',7330000,1018500,0);
CREATE TABLE dispatches (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, parent_id TEXT, tier TEXT NOT NULL, tier_cost TEXT NOT NULL,
    created_at REAL NOT NULL, status TEXT NOT NULL, failure TEXT, stop_reason TEXT,
    reasons TEXT NOT NULL, bundle TEXT, cause TEXT, cause_reasons TEXT NOT NULL,
    quote INTEGER NOT NULL, forced INTEGER NOT NULL, reference INTEGER NOT NULL DEFAULT 0, provider_batch TEXT, lane_settings TEXT, sampled INTEGER NOT NULL DEFAULT 0, shelved INTEGER NOT NULL DEFAULT 0, overruled INTEGER NOT NULL DEFAULT 0, applied_to TEXT, branch TEXT,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "dispatches" VALUES(1,0,'x4zx4bc62afr',NULL,'fast','1',1.7986315119437832833e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(2,0,'dyvpub6r559t',NULL,'fast','1',1.79863151200731110571e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(2,1,'s6c39n8r48kr','dyvpub6r559t','medium','5',1.79863151202033758166e+09,'accepted',NULL,NULL,'[]','promoted','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(3,0,'bngfzb6jhh35',NULL,'fast','1',1.79863151202093744275e+09,'discarded','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(3,1,'fcyh7jg4wdve','bngfzb6jhh35','medium','5',1.79863151203277206423e+09,'discarded',NULL,NULL,'[]','discarded','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(4,0,'kqa8tfum2pd9',NULL,'fast','1',1.7986315120333492756e+09,'staged','verification_failed',NULL,'["expected exactly ''Paris'', got ''Lyon''"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(4,1,'rcu97ehku72j','kqa8tfum2pd9','medium','5',1.79863151204374647137e+09,'pending',NULL,NULL,'[]','staged','verification_failed','["expected exactly ''Paris'', got ''Lyon''"]',40300000,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(5,0,'hfsy5nq7h34g',NULL,'fast','1',1.79863151204430150986e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(6,0,'wcdkagfedyfz',NULL,'fast','1',1.79863151474784231185e+09,'staged','unsupported_input',NULL,'["acme/small cannot read /srv/work/scan.png"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(6,1,'tkncjzc8c9ye','wcdkagfedyfz','heavy','20',1.79863151474804067609e+09,'pending',NULL,NULL,'[]','staged','unsupported_input','["acme/small cannot read /srv/work/scan.png"]',532800000,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(7,0,'yvbsxshazw49',NULL,'fast','1',1.79863151507785964011e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(7,1,'twn7jt5h748p','yvbsxshazw49','heavy','20',1.79863151547521352762e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL,NULL,1,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(8,0,'q48ect8f4n76',NULL,'fast','1',1.79863151507850050929e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(9,0,'khbf3hgkmd66',NULL,'fast','1',1.79863151507928848262e+09,'staged','uncertain',NULL,'["drawn for the sample"]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(9,1,'pkjnsgbz57jj','khbf3hgkmd66','heavy','20',1.79863151547592234604e+09,'accepted',NULL,NULL,'[]','promoted','uncertain','["drawn for the sample"]',42140000,1,1,NULL,NULL,1,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(10,0,'c3b8ughrhygf',NULL,'fast','1',1.79863151507902836799e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(11,0,'jkf2zhgqbfrn',NULL,'fast','1',1.79863151507990550997e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(12,0,'av8zkwebccnk',NULL,'fast','1',1.79863151508012938497e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(13,0,'azkrvy9399ua',NULL,'fast','1',1.79863151508062052725e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(14,0,'fqxk9bxy9ttb',NULL,'fast','1',1.79863151508094716067e+09,'accepted',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,NULL,NULL,0,0,0,NULL,NULL);
INSERT INTO "dispatches" VALUES(15,0,'yjke2pyvnqq2',NULL,'fast','1',1.79863151587926411631e+09,'pending',NULL,NULL,'[]',NULL,NULL,'[]',0,0,0,'sc73tn2vxdm3',NULL,0,0,0,NULL,NULL);
CREATE TABLE file_uses (
    chain_id INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (chain_id, sha256)
) WITHOUT ROWID;
INSERT INTO "file_uses" VALUES(6,'9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4');
INSERT INTO "file_uses" VALUES(6,'b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873');
CREATE TABLE files (sha256 TEXT PRIMARY KEY, is_text INTEGER NOT NULL, content BLOB NOT NULL);
INSERT INTO "files" VALUES('b5f36fa7cfa55773f4fcdc57ffb60bf02fe8d7001ee9f2ca3a10e97fa2b8b873',1,X'436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20436F7079207468652074657874206173206974207374616E64732E20');
INSERT INTO "files" VALUES('9ff616cae1d48c451f102669f0882484fb3e7e47ddb9a81271bf9972831a65c4',0,X'89504E470D0A1A0A0000000D49484452000000280000001E0802000000D1BFCB8A0000002949444154789CEDCD31010000080320B57F67ADE0B7070AD05B19137AC562B1582C168BC562B158FC70D746013B006D0F6A0000000049454E44AE426082');
CREATE TABLE job_rows (
    batch TEXT NOT NULL, key TEXT NOT NULL, position INTEGER, data TEXT, digest TEXT,
    fingerprint TEXT, attached TEXT NOT NULL DEFAULT '', step INTEGER, skipped TEXT,
    listed_at REAL NOT NULL,
    PRIMARY KEY (batch, key)
);
INSERT INTO "job_rows" VALUES('quiz','easy',0,'{"key": "easy", "prompt": "Capital of France? (easy)", "equals": "Paris"}','57f23698e22c691e6d05c82337fbb585','ef51f2b64fa7393c39bf3ed2162a2ad2','',1,NULL,1.79863151194061875346e+09);
INSERT INTO "job_rows" VALUES('quiz','climbed',1,'{"key": "climbed", "prompt": "Capital of France? (climbed)", "equals": "Paris"}','c46d525b10318b595e24eec5398cb6b9','ad3f67d8f2fcef4f98f368d55aa95386','',1,NULL,1.79863151194061875346e+09);
INSERT INTO "job_rows" VALUES('quiz','dropped',2,'{"key": "dropped", "prompt": "Capital of France? (dropped)", "equals": "Paris"}','0f9fc6913f78e703f6a6aa85ed34d277','f5af5f77d1f28b6c1455faaa66ea510e','',1,NULL,1.79863151194061875346e+09);
INSERT INTO "job_rows" VALUES('quiz','waiting',3,'{"key": "waiting", "prompt": "Capital of France? (waiting)", "equals": "Paris"}','173c0e6c7639fc2ebf24738a6730097e','a8c5fc77e80becaba74eeebb6af06840','',1,NULL,1.79863151194061875346e+09);
INSERT INTO "job_rows" VALUES('quiz','outage',4,'{"key": "outage", "prompt": "Capital of France? (outage)", "equals": "Paris"}','f4899dca3a65c117bfa8a9f1f6853e3b','92682b459c3ef1e3be346bef19be0844','',1,NULL,1.79863151194061875346e+09);
INSERT INTO "job_rows" VALUES('labels','8e7ecc4894c89174dc9c076db31bd4c8.1',0,'{"n": 0}','8e7ecc4894c89174dc9c076db31bd4c8','81f07a8678ec748da9405a8285e0b7f5','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','f4c8f6679526dd6542dc7ca1534fc8fa.1',1,'{"n": 1}','f4c8f6679526dd6542dc7ca1534fc8fa','747cd58d5ab9c1398f9f1ff65e5c4bd2','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','89e7988d32c31a41766360bde9f9a24c.1',2,'{"n": 2}','89e7988d32c31a41766360bde9f9a24c','8bebd97450823e4a062501fbf0ca8fc1','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','0515faa508a128c6fcce4acc5ea3a83e.1',3,'{"n": 3}','0515faa508a128c6fcce4acc5ea3a83e','fd9765b6e9b9da91d57355a065f3f015','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','73f66d1866874fab6c6ce5f356a9bf27.1',4,'{"n": 4}','73f66d1866874fab6c6ce5f356a9bf27','bb866d9a27727fc79c5568526825f6e9','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','b488461d0832eee777b7904d1b47e971.1',5,'{"n": 5}','b488461d0832eee777b7904d1b47e971','71ad7586ca7556f886613c37fb486bb4','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','c1954b7b06d668ae6254d5fc41e29d43.1',6,'{"n": 6}','c1954b7b06d668ae6254d5fc41e29d43','d16d01753b23f8840de7b8181a1a27b2','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('labels','f97001ae969a2491fd3d7135d4b890f5.1',7,'{"n": 7}','f97001ae969a2491fd3d7135d4b890f5','67145a9f20a616a18d1e2b9654133c1d','',2,NULL,1.79863151507445597648e+09);
INSERT INTO "job_rows" VALUES('night','8e7ecc4894c89174dc9c076db31bd4c8.1',0,'{"n": 0}','8e7ecc4894c89174dc9c076db31bd4c8','739a6c2f008aec935129657e50d418ee','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','f4c8f6679526dd6542dc7ca1534fc8fa.1',1,'{"n": 1}','f4c8f6679526dd6542dc7ca1534fc8fa','c99e6d18b2f82899ac26ef43c7091199','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','89e7988d32c31a41766360bde9f9a24c.1',2,'{"n": 2}','89e7988d32c31a41766360bde9f9a24c','d6bb2de4eafc7c244e9081021a324c70','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','0515faa508a128c6fcce4acc5ea3a83e.1',3,'{"n": 3}','0515faa508a128c6fcce4acc5ea3a83e','50e753cf63826b7dbfa5d3eed1fe6feb','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','73f66d1866874fab6c6ce5f356a9bf27.1',4,'{"n": 4}','73f66d1866874fab6c6ce5f356a9bf27','1711ec4ab774cef2789da91161459cfb','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','b488461d0832eee777b7904d1b47e971.1',5,'{"n": 5}','b488461d0832eee777b7904d1b47e971','71dae75cced280a37561990427cb7b4a','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','c1954b7b06d668ae6254d5fc41e29d43.1',6,'{"n": 6}','c1954b7b06d668ae6254d5fc41e29d43','3120f7579736a6069a820b392fb3f6a1','',3,NULL,1.79863151587364649775e+09);
INSERT INTO "job_rows" VALUES('night','f97001ae969a2491fd3d7135d4b890f5.1',7,'{"n": 7}','f97001ae969a2491fd3d7135d4b890f5','3f98ea9605abe795615236bad691b06b','',3,NULL,1.79863151587364649775e+09);
CREATE TABLE jobs (
    key TEXT PRIMARY KEY, revision INTEGER NOT NULL, parent TEXT, file TEXT, links TEXT
) WITHOUT ROWID;
INSERT INTO "jobs" VALUES('labels',1,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('night',1,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('quiz',1,NULL,NULL,NULL);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY, chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, source TEXT NOT NULL, text TEXT, trusted INTEGER NOT NULL,
    origin TEXT, made_in TEXT, at REAL NOT NULL, UNIQUE (chain_id, seq)
);
INSERT INTO "labels" VALUES(1,9,0,'pkjnsgbz57jj','reference','Paris',1,NULL,NULL,1.79863151554368424413e+09);
INSERT INTO "labels" VALUES(2,7,0,'twn7jt5h748p','reference','Paris',1,NULL,NULL,1.79863151554432225227e+09);
CREATE TABLE notes (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL, who TEXT,
    at REAL NOT NULL,
    PRIMARY KEY (chain_id, seq)
) WITHOUT ROWID;
INSERT INTO "notes" VALUES(2,0,'s6c39n8r48kr','promoted','promote, at most $0.0403','ops@cron (pid 20723)',1.79863151237330937386e+09);
INSERT INTO "notes" VALUES(3,0,'fcyh7jg4wdve','discarded','by the operator','ops@cron',1.79863151271312522892e+09);
INSERT INTO "notes" VALUES(7,0,'twn7jt5h748p','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops@cron (pid 20767)',1.79863151547545027731e+09);
INSERT INTO "notes" VALUES(7,1,'twn7jt5h748p','promoted','calibrate, at most $0.0421','ops@cron (pid 20767)',1.79863151548545145991e+09);
INSERT INTO "notes" VALUES(9,0,'pkjnsgbz57jj','calibrated','drawn for the sample; the cost ceiling and the attempt limit do not apply','ops@cron (pid 20767)',1.79863151547608065604e+09);
INSERT INTO "notes" VALUES(9,1,'pkjnsgbz57jj','promoted','calibrate, at most $0.0421','ops@cron (pid 20767)',1.79863151548738241193e+09);
CREATE TABLE outputs (path TEXT PRIMARY KEY, sha256 TEXT NOT NULL, pruned_answers INTEGER NOT NULL DEFAULT 0, chain_id INTEGER, batch TEXT, cells TEXT) WITHOUT ROWID;
CREATE TABLE provider_batches (
    token TEXT PRIMARY KEY, batch TEXT NOT NULL, lane TEXT NOT NULL, account TEXT NOT NULL,
    discount TEXT NOT NULL, prices TEXT NOT NULL, owner TEXT, stage TEXT NOT NULL,
    requests INTEGER NOT NULL, sent_at REAL NOT NULL, file_id TEXT, remote_id TEXT
, tokens INTEGER NOT NULL DEFAULT 0, was_too_large INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
INSERT INTO "provider_batches" VALUES('sc73tn2vxdm3','night','acme/small','fdabb4939f78f0b6','0.5','{"cost_input_per_mtok":"1","cost_output_per_mtok":"2","cost_cached_input_per_mtok":null,"cost_cache_write_per_mtok":null,"cost_cache_write_1h_per_mtok":null,"long_prompt":null,"off_peak":null}','a3c22ffc2dba1d6e','out',1,1.79863151594936656954e+09,'file-1000','batch_1001',10,0);
CREATE TABLE running (key TEXT PRIMARY KEY, work TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE step_files (
    step INTEGER NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (step, sha256)
) WITHOUT ROWID;
CREATE TABLE steps (
    id INTEGER PRIMARY KEY, batch TEXT NOT NULL, digest TEXT NOT NULL, question TEXT NOT NULL,
    body TEXT, UNIQUE (batch, digest)
);
INSERT INTO "steps" VALUES(1,'quiz','9682d533f832a667f9cba3abc76607994241fcf75689a0c45e0e9ab09868bc91','52a43c03fc0851f70062d8b192346691','["{}", "{\"key\": \"quiz\"}", "lines", "/srv/work/tasks.jsonl", "/", null, false, null, null, null, []]');
INSERT INTO "steps" VALUES(2,'labels','cf8540c4fd34bc84c984045a97a24a371cd4a8c3568a995e9eaf1c89d77925e1','8c76a1ee59a378c99e3e9ad11ce088b9','["{}", "{\"prompt\": \"Row {{n}}\", \"choices\": [\"Paris\", \"Lyon\"], \"key\": \"labels\"}", "lines", "/srv/work/tasks.jsonl", "/", null, false, null, null, null, []]');
INSERT INTO "steps" VALUES(3,'night','0c913128ed091ba7b131336f1b5d3bf5983c0a95a115270ab3db27839072ac31','08be00d1a3a4d4ece62a54d5017e0725','["{}", "{\"prompt\": \"Row {{n}}\", \"key\": \"night\"}", "lines", "/srv/work/tasks.jsonl", "/", null, false, null, null, null, []]');
CREATE TABLE strikes (
    chain_id INTEGER PRIMARY KEY, lane TEXT NOT NULL, settings TEXT NOT NULL,
    counts INTEGER NOT NULL, outage TEXT
, at REAL NOT NULL DEFAULT 0, in_a_row INTEGER NOT NULL DEFAULT 1);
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
INSERT INTO "tasks" VALUES(9,0,'{"prompt": "Row 3", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(10,0,'{"prompt": "Row 2", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(11,0,'{"prompt": "Row 4", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(12,0,'{"prompt": "Row 5", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(13,0,'{"prompt": "Row 6", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(14,0,'{"prompt": "Row 7", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(7,1,'{"prompt": "Row 0", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(9,1,'{"prompt": "Row 3", "choices": ["Paris", "Lyon"], "cwd": "/"}');
INSERT INTO "tasks" VALUES(15,0,'{"prompt": "Row 0", "cwd": "/"}');
CREATE TABLE transcripts (
    chain_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    dispatch_id TEXT NOT NULL, attempt INTEGER NOT NULL, lane TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (chain_id, seq)
);
CREATE TABLE unannounced (dispatch_id TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE unfiled (
    dispatch_id TEXT NOT NULL, chain_id INTEGER NOT NULL, place TEXT NOT NULL,
    PRIMARY KEY (place, dispatch_id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX chains_by_key ON chains (batch, key) WHERE key IS NOT NULL AND NOT superseded;
CREATE INDEX chains_owned ON chains (owner) WHERE owner IS NOT NULL;
CREATE UNIQUE INDEX dispatches_by_id ON dispatches (id);
CREATE INDEX dispatches_staged ON dispatches (chain_id) WHERE bundle = 'staged';
CREATE INDEX dispatches_held ON dispatches (chain_id) WHERE status = 'needs_review';
CREATE INDEX dispatches_out ON dispatches (provider_batch) WHERE provider_batch IS NOT NULL;
CREATE INDEX chains_superseded ON chains (batch, key) WHERE superseded;
CREATE INDEX labels_by_people ON labels (chain_id) WHERE source = 'person';
CREATE INDEX claim_rows_by_claim ON claim_rows (claim_id, rank);
COMMIT;
