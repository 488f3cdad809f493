"""Which pending runs may start: the order, each source's cap, paused tasks and services that are down."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import (
    Integer,
    ScalarSelect,
    Select,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    literal,
    literal_column,
    or_,
    select,
    update,
)

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.run import Priority, Run, State
from nightsheet.ledger.schema import IS_AHEAD, IS_LEASED, IS_PENDING, outages, pauses, places, runs

CLAIMS = "claims"
"""The lock under which room at a source is counted and taken."""
STORAGE = "storage"
MAX_MESSAGES = 1000
"""The most messages in one dispatch. No run is lost by this, since a worker goes on from run to run."""

_other = runs.alias("other")
_held_up = exists().where(
    _other.c.finished_at.is_(None),
    _other.c.tenant == runs.c.tenant,
    _other.c.report == runs.c.report,
    _other.c.task == runs.c.task,
    or_(_other.c.state == State.RUNNING, _other.c.period_end < runs.c.period_end),
)
IS_PAUSED = exists().where(pauses.c.task == runs.c.task)
# With the priorities named, a search of the index stops at the first run of each that is not due.
_ANY_PRIORITY = runs.c.priority.in_([literal_column(str(priority.value)) for priority in Priority])
_FOR_WORKERS = select(runs.c.id).where(IS_PENDING, _ANY_PRIORITY, ~runs.c.inline, ~IS_PAUSED)
_ORDER = (runs.c.priority, runs.c.not_before, runs.c.id)
_SOURCE = "source "
_DOWN = select(outages.c.service).where(outages.c.until > bindparam("now"))
_DUE = _FOR_WORKERS.where(
    runs.c.not_before <= bindparam("now"),
    or_(~runs.c.serial, ~_held_up),
    (_SOURCE + runs.c.source).not_in(_DOWN),
    literal(STORAGE).not_in(_DOWN),
).order_by(*_ORDER)
# As a join, PostgreSQL may start from the runs, and read them all.
_leased_claim = select(_other.c.claims).where(_other.c.id == places.c.run_id, _other.c.lease_until.is_not(None))
_is_in_force = places.c.claim == _leased_claim.correlate(places).scalar_subquery()
PLACES_IN_FORCE = select(places.c.source).where(_is_in_force).correlate(None)
# A run that waits for a place counts too, and so keeps workers from taking the next one that is free.
_HAS_PLACE = IS_LEASED & ~IS_AHEAD
_USES = select(runs.c.source).where(_HAS_PLACE).correlate(None).union_all(PLACES_IN_FORCE).subquery("uses")
_LEASED = select(_USES.c.source).group_by(_USES.c.source).correlate(None)


def service_of(source: str) -> str:
    return _SOURCE + source


def next_due(caps: Mapping[str, int]) -> ScalarSelect[int]:
    """The most urgent run that is due at the parameter `now`, and that there is room for."""
    full = _LEASED.having(func.count() >= case(dict(caps), value=_USES.c.source)) if caps else _LEASED.having(false())
    first = _DUE.where(runs.c.source.not_in(full)).limit(literal_column("1"))
    if caps:  # asked once, since otherwise each waiting run would be looked at, only to find its source full
        full_sources = select(func.count()).select_from(full.subquery()).scalar_subquery()
        first = first.limit(case((full_sources < len(caps), 1), else_=0))
    # To wait for a locked run could deadlock with a cancel of both it and the run that this worker is ending.
    return first.with_for_update(skip_locked=True, of=runs).correlate(None).scalar_subquery()


def may_lead(run: Run) -> bool:
    """Whether others may be claimed behind a run. After any trouble it goes alone, as it does while a person waits."""
    return run.claims == 1 and run.priority != Priority.PERSON


def followers() -> Select[int]:
    """Among the `most` runs that are next at `now`, those that can be built in a bundle at the source `shared_source`.

    A run's checks and its version can depend on the report's earlier periods, so it joins no bundle while one is open.
    """
    columns = runs.c["source", "claims", "priority", "tenant", "report", "period_end"]
    first = _DUE.add_columns(*columns).limit(bindparam("most", type_=Integer))
    due = first.with_for_update(skip_locked=True, of=runs).correlate(None).subquery("due")
    earlier = select(_other.c.id).where(
        _other.c.finished_at.is_(None),
        _other.c.tenant == due.c.tenant,
        _other.c.report == due.c.report,
        _other.c.id != due.c.id,
        or_(_other.c.state == State.RUNNING, _other.c.period_end <= due.c.period_end),
    )
    is_alone = earlier.limit(literal_column("1")).scalar_subquery().is_(None)  # as a join, it may read every open run
    is_fresh = (due.c.claims == 0) & (due.c.priority != Priority.PERSON)
    return select(due.c.id).where(due.c.source == bindparam("shared_source"), is_fresh, is_alone)


def has_turn(tx: Transaction, run: Run, cap: int) -> bool:
    """Whether an inline run may start: only running runs, and inline ones that asked earlier, come before it."""
    ahead = or_(runs.c.state == State.RUNNING, runs.c.id < run.id)
    count: int = tx.execute(select(func.count()).where(_HAS_PLACE, runs.c.source == run.source, ahead)).scalar_one()
    taken = tx.execute(PLACES_IN_FORCE.where(places.c.source == run.source, places.c.is_taken)).all()
    return count + len(taken) < cap


def take_unsent(tx: Transaction, horizon: timedelta) -> dict[int, datetime]:
    """The runs due within `horizon` that have had no message yet, with when each may start."""
    unsent = _FOR_WORKERS.where(~runs.c.sent, runs.c.not_before <= tx.now + horizon).order_by(*_ORDER)
    chosen = unsent.limit(MAX_MESSAGES).with_for_update(skip_locked=True, of=runs).correlate(None)
    statement = update(runs).where(runs.c.id.in_(chosen)).values(sent=True).returning(runs.c.id, runs.c.not_before)
    return dict(tx.execute(statement).all())


def start_of(tx: Transaction, run_id: int) -> datetime | None:
    """When a pending run that has had its message may start."""
    return tx.execute(select(runs.c.not_before).where(runs.c.id == run_id, IS_PENDING, runs.c.sent)).scalar()


def stalled(tx: Transaction, caps: Mapping[str, int]) -> list[int]:
    """Due runs that there is room for. Their messages were lost, or came while there was none."""
    leases = dict(tx.execute(_LEASED.add_columns(func.count())).all())
    free = {source: cap - leases.get(source, 0) for source, cap in caps.items()}
    places = [(runs.c.source == source, count) for source, count in free.items() if count > 0]
    places.append((runs.c.source.not_in(free), 1))  # its source was removed: it has to start in order to fail
    due = (tx.execute(_DUE.where(at).limit(count), {"now": tx.now}).scalars() for at, count in places)
    return [run_id for ids in due for run_id in ids]


def report_outage(tx: Transaction, service: str, pause: timedelta) -> None:
    """Start no run that needs the service for a while. The first runs after that find out whether it is back."""
    tx.upsert(outages, [{"service": service, "until": tx.now + pause}])


def services_down(tx: Transaction) -> set[str]:
    return set(tx.execute(_DOWN, {"now": tx.now}).scalars())


def pause(tx: Transaction, task: str) -> None:
    tx.execute(tx.insert(pauses).on_conflict_do_nothing(), {"task": task, "since": tx.now})


def resume(tx: Transaction, task: str) -> None:
    tx.execute(delete(pauses).where(pauses.c.task == task))


def paused(tx: Transaction) -> dict[str, datetime]:
    return dict(tx.execute(select(pauses)).all())
