"""The outbox, the batches that digests tell of, and the state of retention."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "deliveries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id", ondelete="CASCADE")),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("message", sa.Text()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("leased", sa.Boolean(), nullable=False),
        sa.Column("queued_at", INSTANT, nullable=False),
        sa.Column("due_at", INSTANT),
        sa.Column("finished_at", INSTANT),
        sa.Column("receipt", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.CheckConstraint("state in ('pending', 'sent', 'failed', 'skipped')", name="deliveries_known_state"),
        sa.CheckConstraint("(due_at is not null) = (state = 'pending')", name="deliveries_due_while_pending"),
        sqlite_autoincrement=True,
    )
    op.create_index("deliveries_of_run", "deliveries", ["run_id"])
    for name, columns, where in (
        ("deliveries_due", ["destination", "due_at"], sa.text("due_at IS NOT NULL")),
        ("deliveries_failed", ["finished_at"], sa.text("state = 'failed'")),
    ):
        op.create_index(name, "deliveries", columns, sqlite_where=where, postgresql_where=where)
    op.create_table(
        "batches",
        sa.Column("id", ID, primary_key=True),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("night", sa.Date(), nullable=False),
        sa.Column("first_run", ID, nullable=False),
        sa.Column("last_run", ID, nullable=False),
        sa.Column("deadline", INSTANT, nullable=False),
        sa.Column("troubled", sa.Boolean(), nullable=False),
        sa.Column("told_at", INSTANT),
        sa.Column("problem", sa.Text()),
    )
    op.create_table(
        "pruned",
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("report", sa.Text(), primary_key=True),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("since", INSTANT, primary_key=True),
        sa.Column("until", INSTANT, nullable=False),
    )
    op.create_index("pruned_lately", "pruned", ["task", "until"])
    op.create_table(
        "discards",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("due_at", INSTANT, nullable=False),
    )
    op.create_table(
        "bookmark",
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("period_end", INSTANT, nullable=False),
        sa.Column("run_id", ID, primary_key=True, autoincrement=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("files", sa.Integer(), nullable=False),
        sa.Column("whole_files", sa.Integer(), nullable=False),
    )
