"""Many runs at a glance, for the dashboard: a few columns of each, since there may be tens of thousands."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Double, Executable, case, exists, func, select

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.history import in_chunks
from nightsheet.ledger.monitoring.counts import NIGHT
from nightsheet.ledger.queue import IS_PAUSED
from nightsheet.ledger.run import Priority, Run, State
from nightsheet.ledger.schema import (
    DELIVERY_IS_OWED,
    IS_AT_WORK,
    IS_HELD,
    IS_LEASED,
    IS_OPEN,
    IS_PENDING,
    deliveries,
    runs,
)


class Spans(NamedTuple):
    """Runs as columns, with times in seconds since the epoch. An object for each would take most of a page's time."""

    ids: Sequence[int] = ()
    tenants: Sequence[str] = ()
    sources: Sequence[str] = ()
    states: Sequence[str] = ()
    """A run that succeeded has "held" or "undelivered" here if its file is that."""
    starts: Sequence[float] = ()
    """When each run's last attempt started or, if it is pending, when it may start."""
    seconds: Sequence[float] = ()
    """How long each took. It is empty for runs that are not over."""


class Outcome(NamedTuple):
    id: int
    tenant: str
    state: str
    slot: datetime
    zone: str
    release: str | None
    resolved: bool
    is_undelivered: bool
    """Whether a delivery of its file did not arrive, or is being tried again."""


_WHICH = (runs.c.id, runs.c.tenant, runs.c.source)
_JULIAN_DAY_OF_EPOCH = 2440587.5
_unindexed_slot = func.coalesce(runs.c.slot, None)
"""The slot as an expression, so that the planner does not use its index and read every tenant's runs."""


def over_tonight(tx: Transaction) -> Spans:
    """The runs of tonight's slots that were started and have ended."""
    start = _epoch(tx, runs.c.started_at)
    seconds = func.coalesce(runs.c.seconds, _epoch(tx, runs.c.finished_at) - start)
    owed = select(deliveries.c.run_id).where(DELIVERY_IS_OWED, deliveries.c.finished_at > tx.now - NIGHT)
    state = case((IS_HELD, "held"), (runs.c.id.in_(owed), "undelivered"), else_=runs.c.state)
    query = select(*_WHICH, state, start, seconds)
    return _spans(tx, query.where(runs.c.slot > tx.now - NIGHT, ~IS_OPEN, runs.c.started_at.is_not(None)))


def ahead(tx: Transaction) -> Spans:
    """The runs that are running or start within a day. Waiting backfills and paused tasks are left out."""
    running = select(*_WHICH, runs.c.state, _epoch(tx, runs.c.started_at))
    pending = select(*_WHICH, runs.c.state, _epoch(tx, runs.c.not_before))
    is_near = (runs.c.priority < Priority.BACKFILL) & (runs.c.not_before < tx.now + NIGHT)
    return _spans(tx, running.where(IS_AT_WORK).union_all(pending.where(IS_PENDING, is_near, ~IS_PAUSED)))


def last_times(tx: Transaction, ids: Sequence[int]) -> dict[int, float | None]:
    """For each run, how many seconds the tenant's latest run of that report took."""
    earlier = runs.alias("earlier")
    same = (earlier.c.tenant == runs.c.tenant) & (earlier.c.report == runs.c.report) & earlier.c.seconds.is_not(None)
    last_time = select(earlier.c.seconds).where(same).order_by(earlier.c.period_end.desc()).limit(1).scalar_subquery()
    queries = (select(runs.c.id, last_time).where(runs.c.id.in_(chunk)) for chunk in in_chunks(ids))
    return {run_id: seconds for query in queries for run_id, seconds in tx.execute(query).all()}


def in_line(tx: Transaction, most: int) -> list[Run]:
    """The running runs, followed by the pending ones in the order in which they will start."""
    running = select(runs).where(IS_LEASED, runs.c.state == State.RUNNING).order_by(runs.c.started_at, runs.c.id)
    pending = select(runs).where(IS_PENDING).order_by(runs.c.priority, runs.c.not_before, runs.c.id)
    return [Run.from_row(row) for query in (running, pending) for row in tx.execute(query.limit(most))][:most]


def outcomes(tx: Transaction, tenants: Collection[str], since: datetime) -> list[Outcome]:
    """The tenants' scheduled runs."""
    is_stuck = deliveries.c.owed | (deliveries.c.due_at.is_not(None) & deliveries.c.error.is_not(None))
    is_undelivered = exists().where(deliveries.c.run_id == runs.c.id, is_stuck)
    query = select(*(runs.c[name] for name in Outcome._fields[:-1]), is_undelivered)
    rows = tx.execute(query.where(runs.c.tenant.in_(tenants), _unindexed_slot >= since))
    return list(map(Outcome._make, rows.all()))


def _spans(tx: Transaction, query: Executable) -> Spans:
    """The rows come straight from the driver, since none of these columns needs converting."""
    with tx.execute(query) as result:
        return Spans(*zip(*result.cursor.fetchall(), strict=True))


def _epoch(tx: Transaction, moment: ColumnElement[datetime]) -> ColumnElement[float]:
    if tx.connection.dialect.name == "sqlite":
        return (func.julianday(moment, type_=Double) - _JULIAN_DAY_OF_EPOCH) * 86400
    return func.date_part("epoch", moment, type_=Double)
