BEGIN TRANSACTION;
CREATE TABLE attempts (
	run_id INTEGER NOT NULL, 
	claim INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	error TEXT, 
	log JSON NOT NULL, 
	rows BIGINT NOT NULL, 
	query_seconds DOUBLE NOT NULL, 
	write_seconds DOUBLE NOT NULL, 
	store_seconds DOUBLE NOT NULL, 
	litter_due DATETIME, 
	PRIMARY KEY (run_id, claim), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "attempts" VALUES(3,1,'host:12658','2027-01-02 06:27:25.837906','2027-01-02 06:27:25.846476','succeeded',NULL,'["06:27:25Z building 2026-03-02 from the source default", "06:27:25Z table \"Orders\": 2 rows", "06:27:25Z stored 8,103 bytes"]',2,8.74025998200522735714e-04,5.21799500165798235684e-03,7.25654999769176356494e-04,NULL);
INSERT INTO "attempts" VALUES(4,1,'host:12658','2027-01-02 06:27:25.847417','2027-01-02 06:27:25.853531','succeeded',NULL,'["06:27:25Z building 2026-03-02 from the source default", "06:27:25Z table \"Orders\": 2 rows", "06:27:25Z stored 8,150 bytes"]',2,7.83982000029936898499e-04,3.18325900025229202583e-03,5.94821999584382865577e-04,NULL);
INSERT INTO "attempts" VALUES(5,1,'host:12658','2027-01-02 06:27:25.890623','2027-01-02 06:27:25.898893','succeeded',NULL,'["06:27:25Z building 2026-03-03 from the source default", "06:27:25Z table \"Orders\": 2 rows", "06:27:25Z stored 8,101 bytes"]',2,9.70609999058069661259e-04,0.00464414300131466,7.41159000426705460995e-04,NULL);
INSERT INTO "attempts" VALUES(6,1,'host:12658','2027-01-02 06:27:25.899847','2027-01-02 06:27:25.906037','succeeded',NULL,'["06:27:25Z building 2026-03-03 from the source default", "06:27:25Z table \"Orders\": 2 rows", "06:27:25Z stored 8,148 bytes"]',2,7.41227998332760762423e-04,3.15194400081963976845e-03,7.52165000449167564511e-04,NULL);
INSERT INTO "attempts" VALUES(7,1,'host:12658','2027-01-02 06:27:26.071213','2027-01-02 06:27:26.093268','skipped','there were no rows, and when_empty is "skip" in reports/empty.toml','["06:27:26Z building 2027-01-01 from the source default", "06:27:26Z table \"Orders\": 0 rows"]',0,2.41602099868032382801e-03,1.65136700015864335e-02,0.0,'2027-01-02 06:27:26.093268');
INSERT INTO "attempts" VALUES(8,1,'host:12658','2027-01-02 06:27:26.115768','2027-01-02 06:27:26.121890','failed','reports/bad.toml: table "Orders": source "default": no such column: nope','["06:27:26Z building 2027-01-01 from the source default"]',0,2.5558989991623093374e-03,0.0,0.0,'2027-01-02 06:27:26.121890');
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	address TEXT, 
	action TEXT NOT NULL, 
	tenant TEXT, 
	run_id INTEGER, 
	detail TEXT NOT NULL, 
	quota TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,'2027-01-02 06:27:25.945052','cli (ops)','host','resend','007',5,'sales 2026-03-03',NULL);
INSERT INTO "audit" VALUES(2,'2027-01-02 06:27:26.067668','cli (ops)','host','trigger','007',7,'empty 2027-01-01',NULL);
INSERT INTO "audit" VALUES(3,'2027-01-02 06:27:26.111846','cli (ops)','host','trigger','007',8,'bad 2027-01-01',NULL);
INSERT INTO "audit" VALUES(4,'2027-01-02 06:27:26.137282','cli (ops)','host','trigger','007',9,'sales 2027-01-01',NULL);
INSERT INTO "audit" VALUES(5,'2027-01-02 06:27:26.184195','cli (ops)','host','trigger','007',10,'sales 2027-01-01',NULL);
INSERT INTO "audit" VALUES(6,'2027-01-02 06:27:26.207382','cli (ops)','host','trigger','007',11,'sales 2027-01-01',NULL);
INSERT INTO "audit" VALUES(7,'2027-01-02 06:27:26.230416','cli (ops)','host','cancel','007',9,'sales 2027-01-01',NULL);
INSERT INTO "audit" VALUES(8,'2027-01-02 06:27:26.262161','cli (ops)','host','create-token','007',NULL,'token 1',NULL);
INSERT INTO "audit" VALUES(9,'2027-01-02 06:27:26.279135','cli (ops)','host','link','007',5,'sales 2026-03-03',NULL);
CREATE TABLE batches (
	id INTEGER NOT NULL, 
	task TEXT NOT NULL, 
	night DATE NOT NULL, 
	first_run INTEGER NOT NULL, 
	last_run INTEGER NOT NULL, 
	deadline DATETIME NOT NULL, 
	troubled BOOLEAN NOT NULL, 
	told_at DATETIME, 
	problem TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE bookmark (
	tenant TEXT NOT NULL, 
	report TEXT NOT NULL, 
	period_end DATETIME NOT NULL, 
	run_id INTEGER NOT NULL, 
	runs INTEGER NOT NULL, 
	files INTEGER NOT NULL, 
	whole_files INTEGER NOT NULL, 
	PRIMARY KEY (run_id)
);
CREATE TABLE cursors (
	task TEXT NOT NULL, 
	report TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	period_key TEXT NOT NULL, 
	period_kind TEXT NOT NULL, 
	period_label TEXT NOT NULL, 
	period_start DATETIME NOT NULL, 
	period_end DATETIME NOT NULL, 
	start_date DATE NOT NULL, 
	end_date DATE NOT NULL, 
	zone TEXT NOT NULL, 
	PRIMARY KEY (task, report, tenant)
);
INSERT INTO "cursors" VALUES('nightly','sales','007','day 2026-03-04','day','2026-03-03','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03','2026-03-04','UTC');
INSERT INTO "cursors" VALUES('nightly','sales','テスト','day 2026-03-04','day','2026-03-03','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03','2026-03-04','UTC');
CREATE TABLE deliveries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER, 
	destination TEXT NOT NULL, 
	recipient TEXT NOT NULL, 
	token TEXT NOT NULL, 
	message TEXT, 
	state TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	leased BOOLEAN NOT NULL, 
	queued_at DATETIME NOT NULL, 
	due_at DATETIME, 
	finished_at DATETIME, 
	receipt TEXT, 
	error TEXT, 
	CONSTRAINT deliveries_known_state CHECK (state in ('pending', 'sent', 'failed', 'skipped')), 
	CONSTRAINT deliveries_due_while_pending CHECK ((due_at is not null) = (state = 'pending')), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES(1,5,'email','reports@example.com','85931009ebc84d38a0017b7e218b52f3',NULL,'sent',1,0,'2027-01-02 06:27:25.941984',NULL,'2027-01-02 06:27:26.002730','to reports@example.com',NULL);
CREATE TABLE discards (
	"key" TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE marks (
	task TEXT NOT NULL, 
	report TEXT NOT NULL, 
	planned_until DATETIME NOT NULL, 
	PRIMARY KEY (task, report)
);
CREATE TABLE nightsheet_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT nightsheet_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "nightsheet_version" VALUES('0003');
CREATE TABLE outages (
	service TEXT NOT NULL, 
	until DATETIME NOT NULL, 
	PRIMARY KEY (service)
);
CREATE TABLE pauses (
	task TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (task)
);
INSERT INTO "pauses" VALUES('weekly','2027-01-02 06:27:26.249959');
CREATE TABLE processes (
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	host TEXT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	alive_until DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE pruned (
	tenant TEXT NOT NULL, 
	report TEXT NOT NULL, 
	task TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	until DATETIME NOT NULL, 
	PRIMARY KEY (tenant, report, task, kind, since)
);
INSERT INTO "pruned" VALUES('007','sales','nightly','day','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('007','sales','','day','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('テスト','sales','nightly','day','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('テスト','sales','','day','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	report TEXT NOT NULL, 
	task TEXT, 
	slot DATETIME, 
	period_key TEXT NOT NULL, 
	period_kind TEXT NOT NULL, 
	period_label TEXT NOT NULL, 
	period_start DATETIME NOT NULL, 
	period_end DATETIME NOT NULL, 
	start_date DATE NOT NULL, 
	end_date DATE NOT NULL, 
	zone TEXT NOT NULL, 
	source TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	serial BOOLEAN NOT NULL, 
	inline BOOLEAN NOT NULL, 
	deliver JSON NOT NULL, 
	request_key TEXT, 
	created_at DATETIME NOT NULL, 
	not_before DATETIME NOT NULL, 
	deadline DATETIME, 
	sent BOOLEAN DEFAULT 0 NOT NULL, 
	state TEXT NOT NULL, 
	claims INTEGER DEFAULT '0' NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	attempts_forgiven INTEGER DEFAULT '0' NOT NULL, 
	waiting_since DATETIME, 
	worker TEXT, 
	lease_until DATETIME, 
	started_at DATETIME, 
	finished_at DATETIME, 
	seconds DOUBLE, 
	rows BIGINT, 
	file TEXT, 
	bytes BIGINT, 
	sha256 TEXT, 
	error TEXT, 
	notes JSON DEFAULT '[]' NOT NULL, 
	log JSON DEFAULT '[]' NOT NULL, 
	CONSTRAINT runs_finish_when_over CHECK ((finished_at is null) = (state in ('pending', 'running'))), 
	CONSTRAINT runs_publish_on_success CHECK (file is null or state = 'succeeded'), 
	CONSTRAINT runs_run_under_lease CHECK (state <> 'running' or lease_until is not null), 
	CONSTRAINT runs_known_state CHECK (state in ('pending', 'running', 'succeeded', 'failed', 'cancelled', 'skipped')), 
	CONSTRAINT runs_once UNIQUE (task, period_key, report, tenant)
);
INSERT INTO "runs" VALUES(3,'007','sales','nightly','2026-03-03 01:01:00.000000','day 2026-03-03','day','2026-03-02','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02','2026-03-03','UTC','default',1,1,0,'[]',NULL,'2027-01-02 06:27:25.813828','2027-01-02 06:27:25.813828','2027-01-02 10:27:25.813828',1,'succeeded',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:25.837906','2027-01-02 06:27:25.846476',6.81767599962768144905e-03,2,'007-629f4cf9337b0d0c/007_sales_2026-03-02.3-1-3b4d3e.xlsx',8103,'334746e891fe18cc9c74fa9acc003c583a22c03aeaa4234928b5dba386abbedc',NULL,'[]','[]');
INSERT INTO "runs" VALUES(4,'テスト','sales','nightly','2026-03-03 01:01:00.000000','day 2026-03-03','day','2026-03-02','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02','2026-03-03','UTC','default',1,1,0,'[]',NULL,'2027-01-02 06:27:25.813828','2027-01-02 06:27:25.813828','2027-01-02 10:27:25.813828',1,'succeeded',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:25.847417','2027-01-02 06:27:25.853531',4.56206299986661178991e-03,2,'テスト-8a535a3f4dcd2c39/テスト_sales_2026-03-02.4-1-3b4d3e.xlsx',8150,'54d8e9b59ce0b3caaca5a5d598cdf0c740b36dcb9a1075e6676e6ce582ca8c87',NULL,'[]','[]');
INSERT INTO "runs" VALUES(5,'007','sales','nightly','2026-03-04 01:01:00.000000','day 2026-03-04','day','2026-03-03','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03','2026-03-04','UTC','default',1,1,0,'[]',NULL,'2027-01-02 06:27:25.866367','2027-01-02 06:27:25.866367','2027-01-02 10:27:25.866367',1,'succeeded',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:25.890623','2027-01-02 06:27:25.898893',6.35591200079943519085e-03,2,'007-629f4cf9337b0d0c/007_sales_2026-03-03.5-1-ef0b21.xlsx',8101,'ed296d643c8a27ec5c17192f04ec2a5a52fca8e4be90dbc0008eed76cfd5b45e',NULL,'[]','[]');
INSERT INTO "runs" VALUES(6,'テスト','sales','nightly','2026-03-04 01:01:00.000000','day 2026-03-04','day','2026-03-03','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03','2026-03-04','UTC','default',1,1,0,'[]',NULL,'2027-01-02 06:27:25.866367','2027-01-02 06:27:25.866367','2027-01-02 10:27:25.866367',1,'succeeded',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:25.899847','2027-01-02 06:27:25.906037',4.64533699960156809538e-03,2,'テスト-8a535a3f4dcd2c39/テスト_sales_2026-03-03.6-1-ef0b21.xlsx',8148,'636c99d039603b715b57ef46b0cba6811b51d53fe49f990aa10b41abd866a0f2',NULL,'[]','[]');
INSERT INTO "runs" VALUES(7,'007','empty',NULL,NULL,'day 2027-01-02','day','2027-01-01','2027-01-01 00:00:00.000000','2027-01-02 00:00:00.000000','2027-01-01','2027-01-02','UTC','default',0,0,1,'[]',NULL,'2027-01-02 06:27:26.067668','2027-01-02 06:27:26.067668','2027-01-02 10:27:26.067668',0,'skipped',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:26.071213','2027-01-02 06:27:26.093268',NULL,NULL,NULL,NULL,NULL,'there were no rows, and when_empty is "skip" in reports/empty.toml','[]','[]');
INSERT INTO "runs" VALUES(8,'007','bad',NULL,NULL,'day 2027-01-02','day','2027-01-01','2027-01-01 00:00:00.000000','2027-01-02 00:00:00.000000','2027-01-01','2027-01-02','UTC','default',0,0,1,'[]',NULL,'2027-01-02 06:27:26.111846','2027-01-02 06:27:26.111846','2027-01-02 10:27:26.111846',0,'failed',1,1,0,NULL,'host:12658',NULL,'2027-01-02 06:27:26.115768','2027-01-02 06:27:26.121890',NULL,NULL,NULL,NULL,NULL,'reports/bad.toml: table "Orders": source "default": no such column: nope','[]','[]');
INSERT INTO "runs" VALUES(9,'007','sales',NULL,NULL,'day 2027-01-02','day','2027-01-01','2027-01-01 00:00:00.000000','2027-01-02 00:00:00.000000','2027-01-01','2027-01-02','UTC','default',0,0,0,'[]',NULL,'2027-01-02 06:27:26.137282','2027-01-02 06:27:26.137282','2027-01-02 10:27:26.137282',1,'cancelled',0,0,0,NULL,NULL,NULL,NULL,'2027-01-02 06:27:26.230416',NULL,NULL,NULL,NULL,NULL,'cancelled on request','[]','[]');
INSERT INTO "runs" VALUES(10,'007','sales',NULL,NULL,'day 2027-01-02','day','2027-01-01','2027-01-01 00:00:00.000000','2027-01-02 00:00:00.000000','2027-01-01','2027-01-02','UTC','default',0,0,0,'[]',NULL,'2027-01-02 06:27:26.184195','2027-01-02 06:27:26.184195','2027-01-02 10:27:26.184195',1,'running',1,1,0,NULL,'host:12658','2027-01-02 06:28:56.238197','2027-01-02 06:27:26.238197',NULL,NULL,0,NULL,NULL,NULL,NULL,'[]','[]');
INSERT INTO "runs" VALUES(11,'007','sales',NULL,NULL,'day 2027-01-02','day','2027-01-01','2027-01-01 00:00:00.000000','2027-01-02 00:00:00.000000','2027-01-01','2027-01-02','UTC','default',0,0,0,'[]',NULL,'2027-01-02 06:27:26.207382','2027-01-02 06:27:26.207382','2027-01-02 10:27:26.207382',1,'pending',0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]','[]');
CREATE TABLE sessions (
	digest TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	token_id INTEGER NOT NULL, 
	tenant TEXT, 
	person TEXT, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(token_id) REFERENCES tokens (id) ON DELETE CASCADE
);
CREATE TABLE signing_keys (
	purpose TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	PRIMARY KEY (purpose)
);
INSERT INTO "signing_keys" VALUES('download','d37c3519ac63e228df3b99f42f1877041f7b133f310ad3440eab17acceec8959');
CREATE TABLE tokens (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	digest TEXT NOT NULL, 
	tenant TEXT, 
	name TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	used_at DATETIME, 
	revoked_at DATETIME, 
	CONSTRAINT tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES(1,'d4172ece8f3f07b5075e1542a725e8f1acaf01da43a057fe8f0766b55043fbd6','007','','2027-01-02 06:27:26.262161',NULL,NULL,NULL);
CREATE INDEX runs_due ON runs (priority, not_before, id) WHERE state = 'pending';
CREATE INDEX runs_fruitless ON runs (state, id) WHERE state IN ('failed', 'cancelled', 'skipped');
CREATE INDEX runs_leased ON runs (source) WHERE lease_until IS NOT NULL;
CREATE INDEX runs_of_slot ON runs (slot);
CREATE INDEX runs_of_tenant ON runs (tenant, report, period_end);
CREATE INDEX runs_open ON runs (tenant, report, task) WHERE finished_at IS NULL;
CREATE UNIQUE INDEX runs_requested ON runs (request_key) WHERE request_key IS NOT NULL;
CREATE INDEX attempts_litter ON attempts (litter_due) WHERE litter_due IS NOT NULL;
CREATE INDEX audit_of_tenant ON audit (tenant, id);
CREATE INDEX audit_counted ON audit (quota, at) WHERE quota IS NOT NULL;
CREATE INDEX runs_listed_by_report ON runs (report, id, task) WHERE id > 0;
CREATE INDEX runs_listed_by_task ON runs (task, id) WHERE id > 0;
CREATE INDEX deliveries_of_run ON deliveries (run_id);
CREATE INDEX deliveries_due ON deliveries (destination, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_failed ON deliveries (finished_at) WHERE state = 'failed';
CREATE INDEX pruned_lately ON pruned (task, until);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',11);
INSERT INTO "sqlite_sequence" VALUES('deliveries',1);
INSERT INTO "sqlite_sequence" VALUES('tokens',1);
COMMIT;
