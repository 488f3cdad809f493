"""Every table of the ledger. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    exists,
    false,
    literal_column,
    true,
)

metadata = MetaData()
Id = BigInteger().with_variant(Integer, "sqlite")


class Instant(TypeDecorator[datetime]):
    """An aware datetime, kept in UTC, since SQLite compares times as text."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _period() -> list[Column[Any]]:
    return [
        Column("period_key", Text, nullable=False),
        Column("period_kind", Text, nullable=False),
        Column("period_label", Text, nullable=False),
        Column("period_start", Instant, nullable=False),
        Column("period_end", Instant, nullable=False),
        Column("start_date", Date, nullable=False),
        Column("end_date", Date, nullable=False),
        Column("zone", Text, nullable=False),
    ]


runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("report", Text, nullable=False),
    Column("task", Text),
    Column("slot", Instant),
    *_period(),
    Column("source", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("serial", Boolean, nullable=False),
    Column("inline", Boolean, nullable=False),
    Column("deliver", JSON, nullable=False),
    Column("request_key", Text),
    Column("created_at", Instant, nullable=False),
    Column("not_before", Instant, nullable=False),
    Column("deadline", Instant),
    Column("sent", Boolean, nullable=False, server_default=false()),
    Column("state", Text, nullable=False),
    Column("claims", Integer, nullable=False, server_default="0"),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("attempts_forgiven", Integer, nullable=False, server_default="0"),
    Column("waiting_since", Instant),
    Column("worker", Text),
    Column("lease_until", Instant),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    Column("seconds", Double),
    Column("rows", BigInteger),
    Column("error", Text),
    Column("notes", JSON, nullable=False, server_default="[]"),
    Column("log", JSON, nullable=False, server_default="[]"),
    Column("purpose", Text, nullable=False, server_default="draft"),
    Column("asked_by", Text),
    Column("params", JSON, nullable=False, server_default="{}"),
    Column("note", Text),
    Column("redirects", JSON, nullable=False, server_default="{}"),
    Column("definitions_digest", Text),
    Column("release", Text),
    Column("version", Integer),
    Column("partial", Boolean, nullable=False, server_default=false()),
    Column("replaced", Boolean, nullable=False, server_default=false()),
    Column("failed_checks", JSON, nullable=False, server_default="[]"),
    Column("withdrawal_reason", Text),
    Column("mail", JSON, nullable=False, server_default="{}"),
    Column("released_at", Instant),
    Column("resolved", Boolean, nullable=False, server_default=false()),
    Column("told", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("task", "period_key", "report", "tenant", name="runs_once"),
    CheckConstraint(
        "state in ('pending', 'running', 'succeeded', 'failed', 'cancelled', 'skipped')", name="runs_known_state"
    ),
    CheckConstraint("(finished_at is null) = (state in ('pending', 'running'))", name="runs_finish_when_over"),
    CheckConstraint("state <> 'running' or lease_until is not null", name="runs_run_under_lease"),
    CheckConstraint("(release is not null) = (state = 'succeeded')", name="runs_release_on_success"),
    CheckConstraint("release in ('draft', 'held', 'issued', 'withdrawn')", name="runs_known_release"),
    CheckConstraint("release <> 'issued' or version is not null", name="runs_issue_with_version"),
    sqlite_autoincrement=True,  # an id is in links and file names, so it is never used again
)

# A partial index serves only a query that spells its condition the same way, with no parameter.
IS_PENDING = runs.c.state == literal_column("'pending'")
ENDED_WITHOUT_FILE = runs.c.state.in_([literal_column(f"'{state}'") for state in ("failed", "cancelled", "skipped")])
IS_FAILED = runs.c.state == literal_column("'failed'")
IS_OPEN = runs.c.finished_at.is_(None)
IS_LEASED = runs.c.lease_until.is_not(None)
IS_AHEAD = (runs.c.state == literal_column("'running'")) & (runs.c.attempts == literal_column("0"))
"""Claimed in a bundle, behind another run. Until it is known to have started, it takes no place and no attempt."""
IS_AT_WORK = IS_LEASED & (runs.c.state == literal_column("'running'")) & ~IS_AHEAD
IS_HELD = runs.c.release == literal_column("'held'")
IS_ISSUED = runs.c.release == literal_column("'issued'")
IS_REQUEST = runs.c.purpose == literal_column("'request'")
IS_LISTED = runs.c.id > literal_column("0")
"""True of every run. It keeps SQLite, which has no statistics, from taking the lists' indexes for other queries."""


def partial_index(name: str, *columns: Any, where: Any, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


partial_index("runs_due", runs.c.priority, runs.c.not_before, runs.c.id, where=IS_PENDING)
partial_index("runs_open", runs.c.tenant, runs.c.report, runs.c.task, where=IS_OPEN)
partial_index("runs_fruitless", runs.c.state, runs.c.id, where=ENDED_WITHOUT_FILE)
partial_index("runs_leased", runs.c.source, where=IS_LEASED)
partial_index("runs_requested", runs.c.request_key, where=runs.c.request_key.is_not(None), unique=True)
Index("runs_of_tenant", runs.c.tenant, runs.c.report, runs.c.period_end)
Index("runs_of_slot", runs.c.slot)
partial_index("runs_listed_by_report", runs.c.report, runs.c.id, runs.c.task, where=IS_LISTED)
partial_index("runs_listed_by_task", runs.c.task, runs.c.id, where=IS_LISTED)

partial_index("runs_held", runs.c.report, runs.c.id, where=IS_HELD)
partial_index("runs_failed", *runs.c["finished_at", "resolved", "purpose", "tenant", "slot", "state"], where=IS_FAILED)
partial_index("runs_asked_for", runs.c.tenant, runs.c.created_at, where=IS_REQUEST)
Index("runs_of_period", runs.c.period_key, runs.c.report, runs.c.tenant)

files = Table(
    "files",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("format", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("key", Text),  # empty once the file has been removed from the store
    Column("bytes", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
)
HAS_FILES = exists().where(files.c.run_id == runs.c.id, files.c.key.is_not(None))

attempts = Table(
    "attempts",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("claim", Integer, primary_key=True),
    Column("worker", Text, nullable=False),
    Column("started_at", Instant, nullable=False),
    Column("ended_at", Instant, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("error", Text),
    Column("log", JSON, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("query_seconds", Double, nullable=False),
    Column("write_seconds", Double, nullable=False),
    Column("store_seconds", Double, nullable=False),
    Column("orphan_check_at", Instant),  # when to look again for a file that the attempt may have left
)
partial_index("attempts_orphans", attempts.c.orphan_check_at, where=attempts.c.orphan_check_at.is_not(None))

places = Table(
    "places",
    metadata,
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("claim", Integer, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("asked_at", Instant, nullable=False),
    Column("is_taken", Boolean, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("task", Text, primary_key=True),
    Column("report", Text, primary_key=True),
    Column("planned_until", Instant, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("task", Text, primary_key=True),
    Column("report", Text, primary_key=True),
    Column("tenant", Text, primary_key=True),
    *_period(),
)

pauses = Table(
    "pauses",
    metadata,
    Column("task", Text, primary_key=True),
    Column("since", Instant, nullable=False),
)

outages = Table(
    "outages",
    metadata,
    Column("service", Text, primary_key=True),
    Column("until", Instant, nullable=False),
)

processes = Table(
    "processes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("seen_at", Instant, nullable=False),
    Column("alive_until", Instant, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("run_id", Id, ForeignKey("runs.id", ondelete="CASCADE")),
    Column("destination", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("token", Text, nullable=False),
    Column("message", Text),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("leased", Boolean, nullable=False),
    Column("queued_at", Instant, nullable=False),
    Column("due_at", Instant),
    Column("finished_at", Instant),
    Column("receipt", Text),
    Column("error", Text),
    Column("redirect", Text, nullable=False, server_default=""),
    Column("list_time", Instant),
    Column("owed", Boolean, nullable=False, server_default=false()),
    Column("told", Boolean, nullable=False, server_default=false()),
    CheckConstraint("state in ('pending', 'sent', 'redirected', 'failed', 'skipped')", name="deliveries_known_state"),
    CheckConstraint("(due_at is not null) = (state = 'pending')", name="deliveries_due_while_pending"),
    sqlite_autoincrement=True,
)
DELIVERY_IS_PENDING = deliveries.c.due_at.is_not(None)
DELIVERY_IS_OWED = deliveries.c.owed == true()
Index("deliveries_of_run", deliveries.c.run_id)
Index("deliveries_by_state", deliveries.c.state, deliveries.c.id)
partial_index("deliveries_due", deliveries.c.destination, deliveries.c.due_at, where=DELIVERY_IS_PENDING)
partial_index("deliveries_owed", *deliveries.c["finished_at", "run_id", "state", "owed"], where=DELIVERY_IS_OWED)

batches = Table(
    "batches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("task", Text, nullable=False),
    Column("night", Date, nullable=False),
    Column("first_run", Id, nullable=False),
    Column("last_run", Id, nullable=False),
    Column("deadline", Instant, nullable=False),
    Column("troubled", Boolean, nullable=False),
    Column("told_at", Instant),
    Column("problem", Text),
)

pruned = Table(
    "pruned",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("report", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("since", Instant, primary_key=True),
    Column("until", Instant, nullable=False),
)
Index("pruned_lately", pruned.c.task, pruned.c.until)

discards = Table(
    "discards",
    metadata,
    Column("key", Text, primary_key=True),
    Column("due_at", Instant, nullable=False),
)

bookmark = Table(
    "bookmark",
    metadata,
    Column("tenant", Text, nullable=False),
    Column("report", Text, nullable=False),
    Column("period_end", Instant, nullable=False),
    Column("run_id", Id, primary_key=True, autoincrement=False),
    Column("runs", Integer, nullable=False),
    Column("periods", JSON, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("tenant", Text),
    Column("name", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant),
    Column("used_at", Instant),
    Column("revoked_at", Instant),
    UniqueConstraint("digest", name="tokens_digest"),
    sqlite_autoincrement=True,  # the audit trail names tokens by id
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("token_id", Id, ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
    Column("tenant", Text),
    Column("person", Text),
    Column("expires_at", Instant, nullable=False),
)

signing_keys = Table(
    "signing_keys",
    metadata,
    Column("purpose", Text, primary_key=True),
    Column("secret", Text, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("actor", Text, nullable=False),
    Column("address", Text),
    Column("action", Text, nullable=False),
    Column("tenant", Text),
    Column("run_id", Id),  # no foreign key: an event outlasts its run
    Column("detail", Text, nullable=False),
    Column("quota", Text),
)
Index("audit_of_tenant", audit.c.tenant, audit.c.id)
partial_index("audit_counted", audit.c.quota, audit.c.at, where=audit.c.quota.is_not(None))

known_reports = Table(
    "known_reports",
    metadata,
    Column("name", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("period_kind", Text, nullable=False),
    Column("queries_digest", Text, nullable=False),
    Column("retention", Text),
)

known_tenants = Table(
    "known_tenants",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("name", Text),
    Column("since", Text),
    Column("missing_since", Instant),
    Column("is_expected", Boolean, nullable=False),
    Column("returned_at", Instant),
    Column("conflict", Text),
)
partial_index("known_tenants_returned", known_tenants.c.returned_at, where=known_tenants.c.returned_at.is_not(None))
partial_index("known_tenants_in_conflict", known_tenants.c.tenant, where=known_tenants.c.conflict.is_not(None))

probes = Table(
    "probes",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("rows", BigInteger, nullable=False),
    Column("counted_at", Instant, nullable=False),
    Column("night", Date),
)

alarms = Table(
    "alarms",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("message", Text, nullable=False),
    Column("told_at", Instant),
)

deployment = Table(
    "deployment",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("checkpoint", BigInteger, nullable=False),
    Column("last_run", Id, nullable=False),
    Column("send_from", Date),
)

clock_readings = Table(
    "clock_readings",
    metadata,
    Column("boot", Text, primary_key=True),
    Column("uptime", Double, nullable=False),
    Column("at", Instant, nullable=False),
    Column("gap_start", Instant),
    Column("gap_end", Instant),
    Column("gap_is_verified", Boolean, nullable=False),
)
