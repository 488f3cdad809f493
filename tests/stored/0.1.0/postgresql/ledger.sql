SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.attempts (
    run_id bigint NOT NULL,
    claim integer NOT NULL,
    worker text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    outcome text NOT NULL,
    error text,
    log json NOT NULL,
    rows bigint NOT NULL,
    query_seconds double precision NOT NULL,
    write_seconds double precision NOT NULL,
    store_seconds double precision NOT NULL,
    litter_due timestamp with time zone
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    address text,
    action text NOT NULL,
    tenant text,
    run_id bigint,
    detail text NOT NULL,
    quota text
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.batches (
    id bigint NOT NULL,
    task text NOT NULL,
    night date NOT NULL,
    first_run bigint NOT NULL,
    last_run bigint NOT NULL,
    deadline timestamp with time zone NOT NULL,
    troubled boolean NOT NULL,
    told_at timestamp with time zone,
    problem text
);
CREATE SEQUENCE public.batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.batches_id_seq OWNED BY public.batches.id;
CREATE TABLE public.bookmark (
    tenant text NOT NULL,
    report text NOT NULL,
    period_end timestamp with time zone NOT NULL,
    run_id bigint NOT NULL,
    runs integer NOT NULL,
    files integer NOT NULL,
    whole_files integer NOT NULL
);
CREATE TABLE public.cursors (
    task text NOT NULL,
    report text NOT NULL,
    tenant text NOT NULL,
    period_key text NOT NULL,
    period_kind text NOT NULL,
    period_label text NOT NULL,
    period_start timestamp with time zone NOT NULL,
    period_end timestamp with time zone NOT NULL,
    start_date date NOT NULL,
    end_date date NOT NULL,
    zone text NOT NULL
);
CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    run_id bigint,
    destination text NOT NULL,
    recipient text NOT NULL,
    token text NOT NULL,
    message text,
    state text NOT NULL,
    attempts integer NOT NULL,
    leased boolean NOT NULL,
    queued_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    finished_at timestamp with time zone,
    receipt text,
    error text,
    CONSTRAINT deliveries_due_while_pending CHECK (((due_at IS NOT NULL) = (state = 'pending'::text))),
    CONSTRAINT deliveries_known_state CHECK ((state = ANY (ARRAY['pending'::text, 'sent'::text, 'failed'::text, 'skipped'::text])))
);
CREATE SEQUENCE public.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deliveries_id_seq OWNED BY public.deliveries.id;
CREATE TABLE public.discards (
    key text NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE public.marks (
    task text NOT NULL,
    report text NOT NULL,
    planned_until timestamp with time zone NOT NULL
);
CREATE TABLE public.nightsheet_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.outages (
    service text NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.pauses (
    task text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE public.processes (
    name text NOT NULL,
    kind text NOT NULL,
    host text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    alive_until timestamp with time zone NOT NULL
);
CREATE TABLE public.pruned (
    tenant text NOT NULL,
    report text NOT NULL,
    task text NOT NULL,
    kind text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.runs (
    id bigint NOT NULL,
    tenant text NOT NULL,
    report text NOT NULL,
    task text,
    slot timestamp with time zone,
    period_key text NOT NULL,
    period_kind text NOT NULL,
    period_label text NOT NULL,
    period_start timestamp with time zone NOT NULL,
    period_end timestamp with time zone NOT NULL,
    start_date date NOT NULL,
    end_date date NOT NULL,
    zone text NOT NULL,
    source text NOT NULL,
    priority integer NOT NULL,
    serial boolean NOT NULL,
    inline boolean NOT NULL,
    deliver json NOT NULL,
    request_key text,
    created_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    sent boolean DEFAULT false NOT NULL,
    state text NOT NULL,
    claims integer DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    attempts_forgiven integer DEFAULT 0 NOT NULL,
    waiting_since timestamp with time zone,
    worker text,
    lease_until timestamp with time zone,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    seconds double precision,
    rows bigint,
    file text,
    bytes bigint,
    sha256 text,
    error text,
    notes json DEFAULT '[]'::json NOT NULL,
    log json DEFAULT '[]'::json NOT NULL,
    CONSTRAINT runs_finish_when_over CHECK (((finished_at IS NULL) = (state = ANY (ARRAY['pending'::text, 'running'::text])))),
    CONSTRAINT runs_known_state CHECK ((state = ANY (ARRAY['pending'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text, 'skipped'::text]))),
    CONSTRAINT runs_publish_on_success CHECK (((file IS NULL) OR (state = 'succeeded'::text))),
    CONSTRAINT runs_run_under_lease CHECK (((state <> 'running'::text) OR (lease_until IS NOT NULL)))
);
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.sessions (
    digest text NOT NULL,
    kind text NOT NULL,
    token_id bigint NOT NULL,
    tenant text,
    person text,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.signing_keys (
    purpose text NOT NULL,
    secret text NOT NULL
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    digest text NOT NULL,
    tenant text,
    name text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    used_at timestamp with time zone,
    revoked_at timestamp with time zone
);
CREATE SEQUENCE public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tokens_id_seq OWNED BY public.tokens.id;
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.batches ALTER COLUMN id SET DEFAULT nextval('public.batches_id_seq'::regclass);
ALTER TABLE ONLY public.deliveries ALTER COLUMN id SET DEFAULT nextval('public.deliveries_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.tokens ALTER COLUMN id SET DEFAULT nextval('public.tokens_id_seq'::regclass);
INSERT INTO public.attempts VALUES (3, 1, 'host:12658', '2027-01-02 06:27:26.731653+00', '2027-01-02 06:27:26.740019+00', 'succeeded', NULL, '["06:27:26Z building 2026-03-02 from the source default", "06:27:26Z table \"Orders\": 2 rows", "06:27:26Z stored 8,103 bytes"]', 2, 0.0011448549994383939, 0.00359688400021696, 0.0007715339997957926, NULL);
INSERT INTO public.attempts VALUES (4, 1, 'host:12658', '2027-01-02 06:27:26.742341+00', '2027-01-02 06:27:26.751552+00', 'succeeded', NULL, '["06:27:26Z building 2026-03-02 from the source default", "06:27:26Z table \"Orders\": 2 rows", "06:27:26Z stored 8,150 bytes"]', 2, 0.0011443650009823614, 0.004473091998988821, 0.0007445639994330122, NULL);
INSERT INTO public.attempts VALUES (5, 1, 'host:12658', '2027-01-02 06:27:26.816507+00', '2027-01-02 06:27:26.825619+00', 'succeeded', NULL, '["06:27:26Z building 2026-03-03 from the source default", "06:27:26Z table \"Orders\": 2 rows", "06:27:26Z stored 8,101 bytes"]', 2, 0.001131877998886921, 0.0038398110009438824, 0.0009402539999427972, NULL);
INSERT INTO public.attempts VALUES (6, 1, 'host:12658', '2027-01-02 06:27:26.827624+00', '2027-01-02 06:27:26.836561+00', 'succeeded', NULL, '["06:27:26Z building 2026-03-03 from the source default", "06:27:26Z table \"Orders\": 2 rows", "06:27:26Z stored 8,148 bytes"]', 2, 0.0012584329997480381, 0.004453874999853724, 0.0007697110004301067, NULL);
INSERT INTO public.attempts VALUES (7, 1, 'host:12658', '2027-01-02 06:27:26.989696+00', '2027-01-02 06:27:26.998137+00', 'skipped', 'there were no rows, and when_empty is "skip" in reports/empty.toml', '["06:27:26Z building 2027-01-01 from the source default", "06:27:26Z table \"Orders\": 0 rows"]', 0, 0.0012367540002742317, 0.0028489629994510324, 0, '2027-01-02 06:27:26.998137+00');
INSERT INTO public.attempts VALUES (8, 1, 'host:12658', '2027-01-02 06:27:27.033345+00', '2027-01-02 06:27:27.039585+00', 'failed', 'reports/bad.toml: table "Orders": source "default": no such column: nope', '["06:27:27Z building 2027-01-01 from the source default"]', 0, 0.0011998390000371728, 0, 0, '2027-01-02 06:27:27.039585+00');
INSERT INTO public.audit VALUES (1, '2027-01-02 06:27:26.898713+00', 'cli (ops)', 'host', 'resend', '007', 5, 'sales 2026-03-03', NULL);
INSERT INTO public.audit VALUES (2, '2027-01-02 06:27:26.984707+00', 'cli (ops)', 'host', 'trigger', '007', 7, 'empty 2027-01-01', NULL);
INSERT INTO public.audit VALUES (3, '2027-01-02 06:27:27.028655+00', 'cli (ops)', 'host', 'trigger', '007', 8, 'bad 2027-01-01', NULL);
INSERT INTO public.audit VALUES (4, '2027-01-02 06:27:27.064409+00', 'cli (ops)', 'host', 'trigger', '007', 9, 'sales 2027-01-01', NULL);
INSERT INTO public.audit VALUES (5, '2027-01-02 06:27:27.134548+00', 'cli (ops)', 'host', 'trigger', '007', 10, 'sales 2027-01-01', NULL);
INSERT INTO public.audit VALUES (6, '2027-01-02 06:27:27.171528+00', 'cli (ops)', 'host', 'trigger', '007', 11, 'sales 2027-01-01', NULL);
INSERT INTO public.audit VALUES (7, '2027-01-02 06:27:27.207391+00', 'cli (ops)', 'host', 'cancel', '007', 9, 'sales 2027-01-01', NULL);
INSERT INTO public.audit VALUES (8, '2027-01-02 06:27:27.258184+00', 'cli (ops)', 'host', 'create-token', '007', NULL, 'token 1', NULL);
INSERT INTO public.audit VALUES (9, '2027-01-02 06:27:27.283877+00', 'cli (ops)', 'host', 'link', '007', 5, 'sales 2026-03-03', NULL);
INSERT INTO public.cursors VALUES ('nightly', 'sales', '007', 'day 2026-03-04', 'day', '2026-03-03', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03', '2026-03-04', 'UTC');
INSERT INTO public.cursors VALUES ('nightly', 'sales', 'テスト', 'day 2026-03-04', 'day', '2026-03-03', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03', '2026-03-04', 'UTC');
INSERT INTO public.deliveries VALUES (1, 5, 'email', 'reports@example.com', '6811c57b1c57440bbeed916fc6e27c92', NULL, 'sent', 1, false, '2027-01-02 06:27:26.893414+00', NULL, '2027-01-02 06:27:26.927841+00', 'to reports@example.com', NULL);
INSERT INTO public.nightsheet_version VALUES ('0003');
INSERT INTO public.pauses VALUES ('weekly', '2027-01-02 06:27:27.238411+00');
INSERT INTO public.pruned VALUES ('007', 'sales', 'nightly', 'day', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('007', 'sales', '', 'day', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('テスト', 'sales', 'nightly', 'day', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('テスト', 'sales', '', 'day', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.runs VALUES (8, '007', 'bad', NULL, NULL, 'day 2027-01-02', 'day', '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', '2027-01-01', '2027-01-02', 'UTC', 'default', 0, false, true, '[]', NULL, '2027-01-02 06:27:27.028655+00', '2027-01-02 06:27:27.028655+00', '2027-01-02 10:27:27.028655+00', false, 'failed', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:27.033345+00', '2027-01-02 06:27:27.039585+00', NULL, NULL, NULL, NULL, NULL, 'reports/bad.toml: table "Orders": source "default": no such column: nope', '[]', '[]');
INSERT INTO public.runs VALUES (3, '007', 'sales', 'nightly', '2026-03-03 01:01:00+00', 'day 2026-03-03', 'day', '2026-03-02', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02', '2026-03-03', 'UTC', 'default', 1, true, false, '[]', NULL, '2027-01-02 06:27:26.680217+00', '2027-01-02 06:27:26.680217+00', '2027-01-02 10:27:26.680217+00', true, 'succeeded', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:26.731653+00', '2027-01-02 06:27:26.740019+00', 0.0055132729994511465, 2, '007-629f4cf9337b0d0c/007_sales_2026-03-02.3-1-b582f5.xlsx', 8103, '334746e891fe18cc9c74fa9acc003c583a22c03aeaa4234928b5dba386abbedc', NULL, '[]', '[]');
INSERT INTO public.runs VALUES (4, 'テスト', 'sales', 'nightly', '2026-03-03 01:01:00+00', 'day 2026-03-03', 'day', '2026-03-02', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02', '2026-03-03', 'UTC', 'default', 1, true, false, '[]', NULL, '2027-01-02 06:27:26.680217+00', '2027-01-02 06:27:26.680217+00', '2027-01-02 10:27:26.680217+00', true, 'succeeded', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:26.742341+00', '2027-01-02 06:27:26.751552+00', 0.006362020999404194, 2, 'テスト-8a535a3f4dcd2c39/テスト_sales_2026-03-02.4-1-b582f5.xlsx', 8150, '54d8e9b59ce0b3caaca5a5d598cdf0c740b36dcb9a1075e6676e6ce582ca8c87', NULL, '[]', '[]');
INSERT INTO public.runs VALUES (5, '007', 'sales', 'nightly', '2026-03-04 01:01:00+00', 'day 2026-03-04', 'day', '2026-03-03', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03', '2026-03-04', 'UTC', 'default', 1, true, false, '[]', NULL, '2027-01-02 06:27:26.776502+00', '2027-01-02 06:27:26.776502+00', '2027-01-02 10:27:26.776502+00', true, 'succeeded', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:26.816507+00', '2027-01-02 06:27:26.825619+00', 0.005911942999773601, 2, '007-629f4cf9337b0d0c/007_sales_2026-03-03.5-1-a1b565.xlsx', 8101, 'ed296d643c8a27ec5c17192f04ec2a5a52fca8e4be90dbc0008eed76cfd5b45e', NULL, '[]', '[]');
INSERT INTO public.runs VALUES (6, 'テスト', 'sales', 'nightly', '2026-03-04 01:01:00+00', 'day 2026-03-04', 'day', '2026-03-03', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03', '2026-03-04', 'UTC', 'default', 1, true, false, '[]', NULL, '2027-01-02 06:27:26.776502+00', '2027-01-02 06:27:26.776502+00', '2027-01-02 10:27:26.776502+00', true, 'succeeded', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:26.827624+00', '2027-01-02 06:27:26.836561+00', 0.006482019000031869, 2, 'テスト-8a535a3f4dcd2c39/テスト_sales_2026-03-03.6-1-a1b565.xlsx', 8148, '636c99d039603b715b57ef46b0cba6811b51d53fe49f990aa10b41abd866a0f2', NULL, '[]', '[]');
INSERT INTO public.runs VALUES (7, '007', 'empty', NULL, NULL, 'day 2027-01-02', 'day', '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', '2027-01-01', '2027-01-02', 'UTC', 'default', 0, false, true, '[]', NULL, '2027-01-02 06:27:26.984707+00', '2027-01-02 06:27:26.984707+00', '2027-01-02 10:27:26.984707+00', false, 'skipped', 1, 1, 0, NULL, 'host:12658', NULL, '2027-01-02 06:27:26.989696+00', '2027-01-02 06:27:26.998137+00', NULL, NULL, NULL, NULL, NULL, 'there were no rows, and when_empty is "skip" in reports/empty.toml', '[]', '[]');
INSERT INTO public.runs VALUES (11, '007', 'sales', NULL, NULL, 'day 2027-01-02', 'day', '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', '2027-01-01', '2027-01-02', 'UTC', 'default', 0, false, false, '[]', NULL, '2027-01-02 06:27:27.171528+00', '2027-01-02 06:27:27.171528+00', '2027-01-02 10:27:27.171528+00', true, 'pending', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', '[]');
INSERT INTO public.runs VALUES (9, '007', 'sales', NULL, NULL, 'day 2027-01-02', 'day', '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', '2027-01-01', '2027-01-02', 'UTC', 'default', 0, false, false, '[]', NULL, '2027-01-02 06:27:27.064409+00', '2027-01-02 06:27:27.064409+00', '2027-01-02 10:27:27.064409+00', true, 'cancelled', 0, 0, 0, NULL, NULL, NULL, NULL, '2027-01-02 06:27:27.207391+00', NULL, NULL, NULL, NULL, NULL, 'cancelled on request', '[]', '[]');
INSERT INTO public.runs VALUES (10, '007', 'sales', NULL, NULL, 'day 2027-01-02', 'day', '2027-01-01', '2027-01-01 00:00:00+00', '2027-01-02 00:00:00+00', '2027-01-01', '2027-01-02', 'UTC', 'default', 0, false, false, '[]', NULL, '2027-01-02 06:27:27.134548+00', '2027-01-02 06:27:27.134548+00', '2027-01-02 10:27:27.134548+00', true, 'running', 1, 1, 0, NULL, 'host:12658', '2027-01-02 06:28:57.218454+00', '2027-01-02 06:27:27.218454+00', NULL, NULL, 0, NULL, NULL, NULL, NULL, '[]', '[]');
INSERT INTO public.signing_keys VALUES ('download', '03dd6a7defe0eb598669fed4bb41ae33b4ce15a9f1e63da6ce72342169eff121');
INSERT INTO public.tokens VALUES (1, '567bd9291528e1ce1a47d6045c52ce91b71a87b0f6c44618ef13da1266708fa8', '007', '', '2027-01-02 06:27:27.258184+00', NULL, NULL, NULL);
SELECT pg_catalog.setval('public.audit_id_seq', 9, true);
SELECT pg_catalog.setval('public.batches_id_seq', 3, true);
SELECT pg_catalog.setval('public.deliveries_id_seq', 1, true);
SELECT pg_catalog.setval('public.runs_id_seq', 11, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, true);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (run_id, claim);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bookmark
    ADD CONSTRAINT bookmark_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (task, report, tenant);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.discards
    ADD CONSTRAINT discards_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (task, report);
ALTER TABLE ONLY public.nightsheet_version
    ADD CONSTRAINT nightsheet_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.outages
    ADD CONSTRAINT outages_pkey PRIMARY KEY (service);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT processes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.pruned
    ADD CONSTRAINT pruned_pkey PRIMARY KEY (tenant, report, task, kind, since);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_once UNIQUE (task, period_key, report, tenant);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (purpose);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX attempts_litter ON public.attempts USING btree (litter_due) WHERE (litter_due IS NOT NULL);
CREATE INDEX audit_counted ON public.audit USING btree (quota, at) WHERE (quota IS NOT NULL);
CREATE INDEX audit_of_tenant ON public.audit USING btree (tenant, id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (destination, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX deliveries_failed ON public.deliveries USING btree (finished_at) WHERE (state = 'failed'::text);
CREATE INDEX deliveries_of_run ON public.deliveries USING btree (run_id);
CREATE INDEX pruned_lately ON public.pruned USING btree (task, until);
CREATE INDEX runs_due ON public.runs USING btree (priority, not_before, id) WHERE (state = 'pending'::text);
CREATE INDEX runs_fruitless ON public.runs USING btree (state, id) WHERE (state = ANY (ARRAY['failed'::text, 'cancelled'::text, 'skipped'::text]));
CREATE INDEX runs_leased ON public.runs USING btree (source) WHERE (lease_until IS NOT NULL);
CREATE INDEX runs_listed_by_report ON public.runs USING btree (report, id, task) WHERE (id > 0);
CREATE INDEX runs_listed_by_task ON public.runs USING btree (task, id) WHERE (id > 0);
CREATE INDEX runs_of_slot ON public.runs USING btree (slot);
CREATE INDEX runs_of_tenant ON public.runs USING btree (tenant, report, period_end);
CREATE INDEX runs_open ON public.runs USING btree (tenant, report, task) WHERE (finished_at IS NULL);
CREATE UNIQUE INDEX runs_requested ON public.runs USING btree (request_key) WHERE (request_key IS NOT NULL);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(id) ON DELETE CASCADE;
