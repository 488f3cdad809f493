"""Tokens, browser sessions, the signing key, the audit trail, and indexes for lists of runs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "signing_keys",
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("purpose"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("expires_at", INSTANT),
        sa.Column("used_at", INSTANT),
        sa.Column("revoked_at", INSTANT),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest", name="tokens_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("token_id", ID, nullable=False),
        sa.Column("tenant", sa.Text()),
        sa.Column("person", sa.Text()),
        sa.Column("expires_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "audit",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", INSTANT, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("address", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text()),
        sa.Column("run_id", ID),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("quota", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("audit_of_tenant", "audit", ["tenant", "id"])
    counted = sa.text("quota IS NOT NULL")
    op.create_index("audit_counted", "audit", ["quota", "at"], sqlite_where=counted, postgresql_where=counted)
    listed = sa.text("id > 0")
    for name, columns in (("runs_listed_by_report", ["report", "id", "task"]), ("runs_listed_by_task", ["task", "id"])):
        op.create_index(name, "runs", columns, sqlite_where=listed, postgresql_where=listed)
