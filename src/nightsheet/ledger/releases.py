"""Every change of a file's release, after its run has succeeded.

    held -> issued                       a person approves it
    held -> draft                        a person approves what a tenant asked for
    draft | held | issued -> withdrawn   a person takes it back, or a newer file takes a held one's place

The caller first calls `lock_period`, so that the versions of a period are decided one after the other.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ARRAY, Text, bindparam, func, literal_column, select, true, update

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.history import load
from nightsheet.ledger.run import File, NewRun, Release, Run
from nightsheet.ledger.schema import files, runs
from nightsheet.ledger.transitions import storable

_KEYS = ("tenant", "report", "period_key")
_BY_ID = runs.c.id + literal_column("0")  # a commit discourages sorting, and would walk all ids to avoid it
_LOCK_PERIOD = (
    select(runs).where(*(runs.c[name] == bindparam(name) for name in _KEYS)).order_by(_BY_ID).with_for_update()
)
_wanted = func.unnest(*(bindparam(name, type_=ARRAY(Text)) for name in _KEYS)).table_valued(*_KEYS).render_derived()
# As a lateral query with a lock, each period is found by the index, whatever the statistics say.
_of_wanted = select(runs).where(*(runs.c[name] == _wanted.c[name] for name in _KEYS)).order_by(_BY_ID)
_locked = _of_wanted.with_for_update(nowait=True).lateral()
_LOCK_PERIODS = select(_locked).select_from(_wanted.join(_locked, true()))


def lock_period(tx: Transaction, run: NewRun) -> list[Run]:
    """All runs of the same tenant, report and period, the given one included. They stay locked until the commit."""
    return load(tx, _LOCK_PERIOD, dict(zip(_KEYS, _key(run), strict=True)))


def lock_periods(tx: Transaction, wanted: Sequence[NewRun]) -> list[list[Run]]:
    """`lock_period` for each. With several, it fails where it would have to wait, so that it cannot deadlock."""
    if len(wanted) < 2 or tx.connection.dialect.name == "sqlite":
        return [lock_period(tx, run) for run in wanted]
    periods: dict[tuple[str, ...], list[Run]] = {_key(run): [] for run in wanted}
    for run in load(tx, _LOCK_PERIODS, dict(zip(_KEYS, map(list, zip(*periods, strict=True)), strict=True))):
        periods[_key(run)].append(run)
    return [periods[_key(run)] for run in wanted]


def set_destinations(tx: Transaction, run: Run, deliver: Sequence[str], redirects: Mapping[str, str]) -> None:
    _change(tx, [run.id], deliver=list(deliver), redirects=dict(redirects))


def approve(tx: Transaction, run: Run, release: Release, version: int | None, named: Sequence[File]) -> None:
    _change(tx, [run.id], release=release, version=version, released_at=tx.now)
    for position, file in enumerate(named):
        tx.execute(update(files).where(files.c.run_id == run.id, files.c.position == position), {"name": file.name})


def withdraw(tx: Transaction, run: Run, reason: str) -> None:
    _change(tx, [run.id], release=Release.WITHDRAWN, withdrawal_reason=storable(reason), released_at=tx.now)


def mark_replaced(tx: Transaction, ids: Collection[int], is_replaced: bool) -> None:
    _change(tx, ids, replaced=is_replaced)


def _key(run: NewRun) -> tuple[str, ...]:
    return run.tenant, run.report, run.period.key


def _change(tx: Transaction, ids: Collection[int], **changes: Any) -> None:
    if ids:
        tx.execute(update(runs).where(runs.c.id.in_(ids)).values(changes))
