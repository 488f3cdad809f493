"""Counts of runs, for telling how the night is going."""

from collections import Counter
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.queue import IS_PAUSED
from nightsheet.ledger.run import State
from nightsheet.ledger.schema import IS_AT_WORK, IS_FAILED, IS_OPEN, IS_PENDING, runs

NIGHT = timedelta(hours=24)
"""Tonight's runs are those of the slots within this time, any that is not over, and older slots' that failed in it."""


def tonight(tx: Transaction) -> dict[str, int]:
    counts = dict.fromkeys(map(str, State), 0)
    for which in (IS_OPEN, (runs.c.slot > tx.now - NIGHT) & ~IS_OPEN):
        for state, count in tx.execute(select(runs.c.state, func.count()).where(which).group_by(runs.c.state)):
            counts[state] = count
    is_older = func.coalesce(runs.c.slot, None) <= tx.now - NIGHT  # as an expression, so that its index is not used
    counts[State.FAILED] += _count(tx, IS_FAILED, runs.c.finished_at > tx.now - NIGHT, is_older)
    return counts


def past_deadline(tx: Transaction) -> int:
    return _count(tx, IS_OPEN, runs.c.deadline < tx.now, ~IS_PAUSED)


def unattended(tx: Transaction, grace: timedelta) -> int:
    """Runs that have been due for longer than `grace`, with their deadline still ahead."""
    in_time = runs.c.deadline.is_(None) | (runs.c.deadline >= tx.now)
    return _count(tx, IS_PENDING, ~runs.c.inline, runs.c.not_before < tx.now - grace, in_time, ~IS_PAUSED)


def waiting(tx: Transaction, most: int = 10) -> dict[str, int]:
    """Why runs were put off, and how many for each reason."""
    query = select(runs.c.error, func.count()).where(IS_OPEN, runs.c.waiting_since.is_not(None)).group_by(runs.c.error)
    return dict(tx.execute(query.order_by(func.count().desc()).limit(most)).all())


def running(tx: Transaction) -> dict[str, int]:
    """The number of running runs at each source."""
    query = select(runs.c.source, func.count()).where(IS_AT_WORK)
    return dict(tx.execute(query.group_by(runs.c.source)).all())


def failures(tx: Transaction) -> dict[tuple[str, str], int]:
    """How many runs of each tenant and report failed within a day, scheduled or not."""
    # With a GROUP BY, SQLite would walk all runs in the order of their tenants.
    query = select(runs.c.tenant, runs.c.report).where(IS_FAILED, runs.c.finished_at > tx.now - NIGHT)
    return Counter((tenant, report) for tenant, report in tx.execute(query))


def durations(tx: Transaction) -> list[float]:
    """The seconds that each of tonight's successful runs took, shortest first."""
    query = select(runs.c.seconds).where(runs.c.slot > tx.now - NIGHT, runs.c.seconds.is_not(None))
    return sorted(tx.execute(query).scalars().all())


def _count(tx: Transaction, *which: ColumnElement[bool]) -> int:
    count: int = tx.execute(select(func.count()).select_from(runs).where(*which)).scalar_one()
    return count
