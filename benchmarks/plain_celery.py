"""The night as a user would write it: one Celery task with SQLAlchemy and openpyxl, and no ledger."""

import os
from pathlib import Path

from celery import Celery
from openpyxl import Workbook
from sqlalchemy import create_engine, text

app = Celery("plain", broker=os.environ["BROKER_URL"])
app.conf.task_ignore_result = True
engine = create_engine(os.environ["SOURCE_URL"].replace("postgresql:", "postgresql+psycopg:"))


@app.task(name="report")
def report(tenant, sql, folder):
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    with engine.connect() as connection:
        rows = connection.execute(text(f"{sql} where tenant_id = :tenant"), {"tenant": tenant})
        sheet.append(list(rows.keys()))
        for row in rows:
            sheet.append(tuple(row))
    book.save(Path(folder, f"{tenant}.xlsx"))
