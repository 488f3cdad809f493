"""Every version of the ledger's tables, for Alembic."""
