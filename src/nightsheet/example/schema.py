"""The tables of the example: a platform on which wholesalers, the tenants, sell from one catalogue."""

from sqlalchemy import Column, DateTime, ForeignKey, Index, Integer, MetaData, Numeric, Table, Text

metadata = MetaData()

marker = Table("nightsheet_example", metadata, Column("seeded_at", DateTime(timezone=True), nullable=False))
"""Only a database that has this table is ever seeded again."""

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fee_rate", Numeric(5, 4), nullable=False),
)

products = Table(
    "products",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("sku", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("list_price", Numeric(12, 2), nullable=False),
)

customers = Table(
    "customers",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("tenant_id", ForeignKey("accounts.id"), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("segment", Text, nullable=False),
)

orders = Table(
    "orders",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("tenant_id", ForeignKey("accounts.id"), nullable=False),
    Column("customer_id", ForeignKey("customers.id"), nullable=False, index=True),
    Column("number", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("channel", Text, nullable=False),
    Column("items", Integer, nullable=False),
    Column("discount", Numeric(12, 2), nullable=False),
    Column("total", Numeric(12, 2), nullable=False),
    Index("ix_orders_tenant_id_created_at", "tenant_id", "created_at"),
)

order_lines = Table(
    "order_lines",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("order_id", ForeignKey("orders.id"), nullable=False, index=True),
    Column("product_id", ForeignKey("products.id"), nullable=False),
    Column("quantity", Integer, nullable=False),
    Column("amount", Numeric(12, 2), nullable=False),
)

refunds = Table(
    "refunds",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("line_id", ForeignKey("order_lines.id"), nullable=False, index=True),
    Column("refunded_at", DateTime(timezone=True), nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("amount", Numeric(12, 2), nullable=False),
)
