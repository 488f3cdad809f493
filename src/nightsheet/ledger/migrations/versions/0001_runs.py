"""Runs, their attempts, and the state of scheduling."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INSTANT = sa.DateTime(timezone=True)


def partial_index(name: str, table: str, columns: list[str], where: str, unique: bool = False) -> None:
    op.create_index(name, table, columns, unique=unique, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def upgrade() -> None:
    op.create_table(
        "cursors",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("period_key", sa.Text(), nullable=False),
        sa.Column("period_kind", sa.Text(), nullable=False),
        sa.Column("period_label", sa.Text(), nullable=False),
        sa.Column("period_start", INSTANT, nullable=False),
        sa.Column("period_end", INSTANT, nullable=False),
        sa.Column("start_date", sa.Date(), nullable=False),
        sa.Column("end_date", sa.Date(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("task", "report", "tenant"),
    )
    op.create_table(
        "marks",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("planned_until", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("task", "report"),
    )
    op.create_table(
        "outages",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("until", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("service"),
    )
    op.create_table(
        "pauses",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("since", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("task"),
    )
    op.create_table(
        "processes",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("seen_at", INSTANT, nullable=False),
        sa.Column("alive_until", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("task", sa.Text()),
        sa.Column("slot", INSTANT),
        sa.Column("period_key", sa.Text(), nullable=False),
        sa.Column("period_kind", sa.Text(), nullable=False),
        sa.Column("period_label", sa.Text(), nullable=False),
        sa.Column("period_start", INSTANT, nullable=False),
        sa.Column("period_end", INSTANT, nullable=False),
        sa.Column("start_date", sa.Date(), nullable=False),
        sa.Column("end_date", sa.Date(), nullable=False),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("serial", sa.Boolean(), nullable=False),
        sa.Column("inline", sa.Boolean(), nullable=False),
        sa.Column("deliver", sa.JSON(), nullable=False),
        sa.Column("request_key", sa.Text()),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("not_before", INSTANT, nullable=False),
        sa.Column("deadline", INSTANT),
        sa.Column("sent", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("claims", sa.Integer(), server_default="0", nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("attempts_forgiven", sa.Integer(), server_default="0", nullable=False),
        sa.Column("waiting_since", INSTANT),
        sa.Column("worker", sa.Text()),
        sa.Column("lease_until", INSTANT),
        sa.Column("started_at", INSTANT),
        sa.Column("finished_at", INSTANT),
        sa.Column("seconds", sa.Double()),
        sa.Column("rows", sa.BigInteger()),
        sa.Column("file", sa.Text()),
        sa.Column("bytes", sa.BigInteger()),
        sa.Column("sha256", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("notes", sa.JSON(), server_default="[]", nullable=False),
        sa.Column("log", sa.JSON(), server_default="[]", nullable=False),
        sa.CheckConstraint("(finished_at is null) = (state in ('pending', 'running'))", name="runs_finish_when_over"),
        sa.CheckConstraint("file is null or state = 'succeeded'", name="runs_publish_on_success"),
        sa.CheckConstraint("state <> 'running' or lease_until is not null", name="runs_run_under_lease"),
        sa.CheckConstraint(
            "state in ('pending', 'running', 'succeeded', 'failed', 'cancelled', 'skipped')", name="runs_known_state"
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("task", "period_key", "report", "tenant", name="runs_once"),
        sqlite_autoincrement=True,
    )
    partial_index("runs_due", "runs", ["priority", "not_before", "id"], "state = 'pending'")
    partial_index("runs_fruitless", "runs", ["state", "id"], "state IN ('failed', 'cancelled', 'skipped')")
    partial_index("runs_leased", "runs", ["source"], "lease_until IS NOT NULL")
    op.create_index("runs_of_slot", "runs", ["slot"])
    op.create_index("runs_of_tenant", "runs", ["tenant", "report", "period_end"])
    partial_index("runs_open", "runs", ["tenant", "report", "task"], "finished_at IS NULL")
    partial_index("runs_requested", "runs", ["request_key"], "request_key IS NOT NULL", unique=True)
    op.create_table(
        "attempts",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("claim", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("started_at", INSTANT, nullable=False),
        sa.Column("ended_at", INSTANT, nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("log", sa.JSON(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("query_seconds", sa.Double(), nullable=False),
        sa.Column("write_seconds", sa.Double(), nullable=False),
        sa.Column("store_seconds", sa.Double(), nullable=False),
        sa.Column("litter_due", INSTANT),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "claim"),
    )
    partial_index("attempts_litter", "attempts", ["litter_due"], "litter_due IS NOT NULL")
