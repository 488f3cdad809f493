"""The outbox: one row for each recipient of a file or digest, and every change of its state.

    pending -> sent | redirected | failed | skipped

A row that has ended never changes its state again: a resend adds a new one.
A claim moves `due_at` to the end of its lease, so a delivery whose process died simply falls due again.
"""

import uuid
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    case,
    delete,
    func,
    select,
    tuple_,
    update,
)

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.monitoring.counts import NIGHT
from nightsheet.ledger.run import Run
from nightsheet.ledger.schema import (
    DELIVERY_IS_OWED,
    DELIVERY_IS_PENDING,
    deliveries,
)
from nightsheet.ledger.transitions import storable

FinalState = Literal["sent", "redirected", "failed", "skipped"]
_HAS_FAILED = deliveries.c.state + "" == "failed"
"""The concatenation keeps the planner from reading every failure that there ever was, by the index of states."""


@dataclass(frozen=True)
class Addressee:
    destination: str
    recipient: str = ""
    redirect: str = ""
    token: str | None = None
    """The token of an earlier delivery that this one repeats."""


@dataclass(frozen=True)
class Share:
    """The deliveries that one process may take: those that were queued under the same redirects as it has."""

    redirects: Mapping[str, str]
    runs: range | None = None
    """If given, it takes only digests and the deliveries of the runs with these ids."""

    def condition(self) -> ColumnElement[bool]:
        own = case(dict(self.redirects), value=deliveries.c.destination, else_="") if self.redirects else ""
        if self.runs is None:
            return deliveries.c.redirect == own
        is_within = deliveries.c.run_id.is_(None) | deliveries.c.run_id.between(self.runs.start, self.runs.stop - 1)
        return (deliveries.c.redirect == own) & is_within


@dataclass(frozen=True)
class Delivery:
    id: int
    run_id: int | None
    """The run whose file is sent. It is None for a message to the operators, whose text is in `message`."""
    destination: str
    recipient: str
    """A mail address, or empty. Other addresses may be secrets, so they are looked up at each attempt."""
    token: str
    """The token that a receiver uses to recognise a repeat. It is the same at every attempt."""
    message: str | None
    state: str
    attempts: int
    """The number of claims so far. Only the holder of the latest claim can write to the row."""
    leased: bool
    queued_at: datetime
    due_at: datetime | None
    finished_at: datetime | None
    receipt: str | None
    """Where the delivery went, once it has been sent."""
    error: str | None
    redirect: str
    """Empty if it is meant for the tenant. Otherwise it is the tag of the redirect under which it was queued."""
    list_time: datetime | None
    """How recent the list of tenants was that gave its recipient."""
    owed: bool
    """Whether the delivery ended without reaching the tenant, and nothing has been queued in its place."""
    told: bool
    """Whether a message to the operators has named the delivery as not delivered."""

    @property
    def label(self) -> str:
        return f"{self.destination} {self.recipient}".rstrip()

    @property
    def summary(self) -> str:
        if self.receipt:
            return f"{self.destination}: {self.state} {self.receipt}"
        return f"{self.label}: {self.state}" + (f": {self.error}" if self.error else "")

    def as_json(self, run: Run) -> dict[str, Any]:
        plain = ("id", "destination", "recipient", "state", "attempts", "receipt", "error")
        times = ("queued_at", "due_at", "finished_at")
        return {name: getattr(self, name) for name in plain} | {name: run.local(getattr(self, name)) for name in times}


@dataclass(frozen=True)
class Backlog:
    pending: int
    retrying: int
    """How many of the pending deliveries have met an error."""
    failed: int
    """How many deliveries failed within a day and have not been sent again."""
    oldest: datetime | None


def add(
    tx: Transaction,
    run_id: int | None,
    addressees: Iterable[Addressee],
    *,
    list_time: datetime | None = None,
    message: str | None = None,
) -> None:
    queued = {"state": "pending", "attempts": 0, "leased": False, "queued_at": tx.now, "due_at": tx.now}
    common = {"run_id": run_id, "message": message and storable(message), "list_time": list_time, **queued}
    rows = [common | vars(one) | {"token": one.token or uuid.uuid4().hex} for one in addressees]
    tx.add(deliveries, rows)


def next_due(tx: Transaction, share: Share) -> dict[str, datetime]:
    """When each destination next has something due. It takes one look in the index for each, whatever the backlog."""
    order = (deliveries.c.destination, deliveries.c.due_at)
    first = select(*order).where(DELIVERY_IS_PENDING, share.condition()).order_by(*order).limit(1)
    found, last = {}, ""
    while row := tx.execute(first.where(deliveries.c.destination > last)).first():
        last = row.destination
        found[last] = row.due_at
    return found


def claim(
    tx: Transaction, destination: str, share: Share, lease: timedelta, besides: Collection[int] = ()
) -> Delivery | None:
    due = select(deliveries.c.id).where(deliveries.c.destination == destination, deliveries.c.due_at <= tx.now)
    due = due.where(share.condition(), deliveries.c.id.not_in(besides))
    first = due.order_by(deliveries.c.due_at).limit(1).with_for_update(skip_locked=True)
    statement = update(deliveries).where(deliveries.c.id == first.correlate(None).scalar_subquery())
    statement = statement.values(attempts=deliveries.c.attempts + 1, leased=True, due_at=tx.now + lease)
    row = tx.execute(statement.returning(deliveries)).first()
    return Delivery(*row) if row else None


def renew(tx: Transaction, held: Collection[Delivery], lease: timedelta) -> None:
    _change(tx, held, due_at=tx.now + lease)


def finish(tx: Transaction, delivery: Delivery, state: FinalState, detail: str, *, owed: bool = False) -> bool:
    """End a delivery with its receipt or error. Returns False if another process has claimed it since."""
    told = {"receipt": None, "error": None, "receipt" if state in ("sent", "redirected") else "error": storable(detail)}
    return _change(tx, [delivery], **_ended(tx, state), owed=owed, **told)


def put_off(tx: Transaction, delivery: Delivery, error: str, delay: timedelta) -> None:
    _change(tx, [delivery], leased=False, due_at=tx.now + delay, error=storable(error))


def put_all_off(tx: Transaction, destination: str, error: str, delay: timedelta) -> None:
    sooner = select(deliveries.c.id).where(
        deliveries.c.destination == destination, deliveries.c.due_at < tx.now + delay, ~deliveries.c.leased
    )
    chosen = deliveries.c.id.in_(sooner.with_for_update(skip_locked=True).correlate(None))
    tx.execute(update(deliveries).where(chosen).values(due_at=tx.now + delay, error=storable(error)))


def remove(tx: Transaction, delivery: Delivery) -> bool:
    return bool(tx.execute(delete(deliveries).where(_held([delivery]))).rowcount)


def hurry(tx: Transaction, ids: Collection[int]) -> None:
    """Make those of the deliveries that wait for their next attempt due now, and give them another day."""
    is_waiting = deliveries.c.id.in_(ids) & DELIVERY_IS_PENDING & ~deliveries.c.leased
    tx.execute(update(deliveries).where(is_waiting).values(queued_at=tx.now, due_at=tx.now))


def settle(tx: Transaction, ids: Collection[int]) -> None:
    """Note that the deliveries are no longer owed. Their state and error stay as a record."""
    tx.execute(update(deliveries).where(deliveries.c.id.in_(ids)).values(owed=False))


def give_up(tx: Transaction, run_ids: Collection[int]) -> list[int]:
    """Note that nothing is owed any more for these runs' files, and return the runs for which something was."""
    statement = update(deliveries).where(deliveries.c.run_id.in_(run_ids), deliveries.c.owed).values(owed=False)
    return list(tx.execute(statement.returning(deliveries.c.run_id)).scalars())


def call_off(tx: Transaction, run_id: int, reason: str) -> list[Delivery]:
    """End the run's deliveries that are waiting or owed, and return them. One that is being sent cannot be stopped."""
    of_this_run = update(deliveries).where(deliveries.c.run_id == run_id).returning(deliveries)
    waiting = of_this_run.where(DELIVERY_IS_PENDING, ~deliveries.c.leased).values(**_ended(tx, "skipped"), error=reason)
    owed = of_this_run.where(deliveries.c.owed).values(owed=False)
    return [Delivery(*row) for statement in (waiting, owed) for row in tx.execute(statement).all()]


def expire_redirected(tx: Transaction, before: datetime) -> None:
    """End old deliveries that no process has taken, since none has the redirect under which they were queued."""
    is_stranded = DELIVERY_IS_PENDING & (deliveries.c.redirect != "") & (deliveries.c.due_at < before)
    error = "no process has the redirect under which it was queued"
    tx.execute(update(deliveries).where(is_stranded).values(**_ended(tx, "skipped"), error=error))


def of_run(tx: Transaction, run_id: int) -> list[Delivery]:
    return of_runs(tx, range(run_id, run_id + 1))


def of_runs(tx: Transaction, scope: range) -> list[Delivery]:
    query = select(deliveries).where(deliveries.c.run_id.between(scope.start, scope.stop - 1))
    return sorted((Delivery(*row) for row in tx.execute(query)), key=lambda delivery: delivery.id)


def failed(tx: Transaction, within: timedelta, most: int | None = None) -> list[Delivery]:
    """The deliveries that failed lately and have not been sent again, the latest first."""
    query = select(deliveries).where(_owed_within(tx, within), _HAS_FAILED)
    return [Delivery(*row) for row in tx.execute(query.order_by(deliveries.c.finished_at.desc()).limit(most))]


def owed(tx: Transaction, within: timedelta) -> list[Delivery]:
    """The deliveries that lately failed, had no address, or were redirected although the tenant was due the file."""
    return [Delivery(*row) for row in tx.execute(select(deliveries).where(_owed_within(tx, within)))]


def with_owed(tx: Transaction, run_ids: Collection[int]) -> set[int]:
    """The ids, among these, of runs whose file has not reached a recipient and has not been sent again."""
    rows = tx.execute(select(deliveries.c.run_id, deliveries.c.owed).where(deliveries.c.run_id.in_(run_ids)))
    return {run_id for run_id, is_owed in rows if is_owed}


def retrying(tx: Transaction, most: int) -> list[Delivery]:
    query = select(deliveries).where(DELIVERY_IS_PENDING, deliveries.c.error.is_not(None))
    return [Delivery(*row) for row in tx.execute(query.limit(most))]


def backlog(tx: Transaction) -> Backlog:
    waiting = select(func.count(), func.count(deliveries.c.error), func.min(deliveries.c.queued_at)).where(
        DELIVERY_IS_PENDING
    )
    pending, retried, oldest = tx.execute(waiting).one()
    lost = select(func.count()).where(_owed_within(tx, NIGHT), _HAS_FAILED)
    return Backlog(pending, retried, tx.execute(lost).scalar_one(), oldest)


def any_to_wait_for(tx: Transaction, share: Share, until: datetime) -> bool:
    """Whether a delivery has yet to end its first attempt, or has another before `until`."""
    is_soon = (deliveries.c.due_at <= until) | (deliveries.c.leased & (tx.now <= until))
    query = select(deliveries.c.id).where(
        DELIVERY_IS_PENDING, share.condition(), deliveries.c.error.is_(None) | is_soon
    )
    return tx.execute(query.limit(1)).first() is not None


def forget_digests(tx: Transaction, before: datetime) -> None:
    tx.execute(delete(deliveries).where(deliveries.c.run_id.is_(None), deliveries.c.finished_at < before))


def _owed_within(tx: Transaction, within: timedelta) -> ColumnElement[bool]:
    return DELIVERY_IS_OWED & (deliveries.c.finished_at > tx.now - within)


def _ended(tx: Transaction, state: FinalState) -> dict[str, Any]:
    return {"state": state, "leased": False, "due_at": None, "finished_at": tx.now, "message": None}


def _held(held: Collection[Delivery]) -> ColumnElement[bool]:
    claims = tuple_(deliveries.c.id, deliveries.c.attempts).in_([(one.id, one.attempts) for one in held])
    return deliveries.c.id.in_([one.id for one in held]) & claims & deliveries.c.leased


def _change(tx: Transaction, held: Collection[Delivery], **changes: Any) -> bool:
    return bool(tx.execute(update(deliveries).where(_held(held)).values(changes)).rowcount)
