"""Writes workbooks. Knows nothing of SQL or tenants."""
