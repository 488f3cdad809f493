"""Every change of a run's state.

    pending -> running -> succeeded | failed | skipped
    running -> pending                        another attempt, handed back, or claimed ahead and never started
    pending | running -> cancelled
    failed | cancelled | skipped -> pending   a person retries
    succeeded -> pending                      a person retries a run whose file is held

A running run is changed only under its latest claim, so an attempt that lost its lease can change nothing.
Such a function then returns False. What happens to a file afterwards is in releases.py.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Executable, bindparam, delete, select, update

from nightsheet.backoff import retry_delay
from nightsheet.config.periods import Period
from nightsheet.config.settings import Scheduler
from nightsheet.config.urls import redact
from nightsheet.ledger.database import Transaction
from nightsheet.ledger.history import in_chunks
from nightsheet.ledger.queue import followers, next_due
from nightsheet.ledger.run import File, NewRun, Priority, Progress, Run, State, period_columns
from nightsheet.ledger.schema import (
    ENDED_WITHOUT_FILE,
    IS_AHEAD,
    IS_HELD,
    IS_LEASED,
    IS_OPEN,
    IS_PENDING,
    attempts,
    files,
    runs,
)

MAX_ERROR_LENGTH = 4000

_TAKE = update(runs).values(claims=runs.c.claims + 1, attempts=runs.c.attempts + 1).returning(runs)
_FOLLOWERS = followers()
_TAKE_AHEAD = (
    update(runs).where(runs.c.id.in_(bindparam("ids", expanding=True))).values(claims=runs.c.claims + 1).returning(runs)
)
_FENCED = update(runs).where(
    runs.c.id == bindparam("run"), runs.c.claims == bindparam("claim"), runs.c.state == State.RUNNING
)
_OWN = _FENCED.where(runs.c.worker == bindparam("holder"), runs.c.started_at == bindparam("claimed_at"))
_AT_REST: dict[str, Any] = {"lease_until": None, "waiting_since": None, "rows": None, "log": []}


def add(tx: Transaction, new: Sequence[NewRun]) -> list[int]:
    """Insert runs and return their ids, leaving out each whose task and period, or request key, already has one."""
    statement, ids = tx.insert(runs).on_conflict_do_nothing().returning(runs.c.id), list[int]()
    for chunk in in_chunks(new):
        columns = {name: list(map(attrgetter(name), chunk)) for name in NewRun.__dataclass_fields__}
        periods = list(map(cache(period_columns), columns.pop("period")))
        columns |= {name: list(map(itemgetter(name), periods)) for name in periods[0]}
        columns["created_at"] = [tx.now] * len(chunk)
        columns["finished_at"] = [None if run.state == State.PENDING else tx.now for run in chunk]
        ids += tx.insert_columns(statement, columns).scalars().all()
    return sorted(ids)


def start_next(tx: Transaction, caps: Mapping[str, int], worker: str, lease: timedelta) -> Run | None:
    """Claim the most urgent due run that there is room for. `tx` holds the lock `queue.CLAIMS`."""
    row = tx.execute(_take_next(tuple(caps.items())), {"now": tx.now, **_lease(tx, worker, lease)}).first()
    return Run.from_row(row) if row else None


def claim_ahead(tx: Transaction, first: Run, most: int, lease: timedelta) -> list[Run]:
    """Claim runs that the worker of `first` will build after it, in its place at the source."""
    ids = tx.execute(_FOLLOWERS, {"now": tx.now, "most": most, "shared_source": first.source}).scalars().all()
    if not ids:
        return []
    claimed = map(Run.from_row, tx.execute(_TAKE_AHEAD, {"ids": ids, **_lease(tx, first.worker, lease)}))
    return sorted(claimed, key=attrgetter("priority", "not_before", "id"))


def put_back(tx: Transaction, run: Run) -> bool:
    """Undo the claim of a run that was claimed ahead and never started."""
    changes = _again(run.not_before) | {"claims": run.claims - 1, "attempts": 0, "worker": None, "started_at": None}
    return _change_own(tx, run, **changes)


def start(tx: Transaction, run: Run, worker: str, lease: timedelta) -> Run | None:
    """Claim one run, if it is still pending."""
    row = tx.execute(_TAKE.where(IS_PENDING, runs.c.id == run.id), _lease(tx, worker, lease)).first()
    return Run.from_row(row) if row else None


def resume(tx: Transaction, run: Run, lease: timedelta) -> bool:
    """Renew a claim whose commit got no answer, if it went through."""
    return _change_own(tx, run, lease_until=tx.now + lease)


def hold_place(tx: Transaction, run: Run, lease: timedelta) -> bool:
    """Keep an inline run's place at its source while it waits for room."""
    return bool(
        tx.execute(update(runs).where(IS_PENDING, runs.c.id == run.id), {"lease_until": tx.now + lease}).rowcount
    )


def heartbeat(tx: Transaction, run: Run, progress: Progress, lease: timedelta) -> bool:
    return _change(tx, run, lease_until=tx.now + lease, rows=progress.rows, log=_lines(progress))


def extend_lease(tx: Transaction, run: Run, lease: timedelta) -> bool:
    """A heartbeat for a run of a bundle. It leaves the run as it was claimed."""
    return bool(tx.execute(_FENCED, {"run": run.id, "claim": run.claims, "lease_until": tx.now + lease}).rowcount)


def succeed(tx: Transaction, run: Run, progress: Progress, made: Sequence[File], details: Mapping[str, Any]) -> None:
    """Record the run's files. `details` are its other columns, such as its rows and the release that it starts in.

    The caller has locked the run, and has seen that the claim is its latest.
    """
    seconds = progress.query_seconds + progress.write_seconds + progress.store_seconds
    changes = {**_over(tx, State.SUCCEEDED), **details, "seconds": seconds, "released_at": tx.now, "error": None}
    tx.change(runs, run.id, _started(run) | changes)
    _add_attempt(tx, run, progress, "succeeded", None, orphan_check_at=None)
    tx.add(files, [{"run_id": run.id, "position": index, **vars(file)} for index, file in enumerate(made)])


def skip(tx: Transaction, run: Run, progress: Progress, reason: str) -> bool:
    return _end_attempt(tx, run, progress, "skipped", reason, _over(tx, State.SKIPPED))


def fail(tx: Transaction, run: Run, progress: Progress, error: str) -> bool:
    return _end_attempt(tx, run, progress, "failed", error, _over(tx, State.FAILED))


def try_again(tx: Transaction, run: Run, progress: Progress, error: str, scheduler: Scheduler) -> bool:
    """Count the attempt, and make another after a delay that doubles each time, if any is left."""
    if not _has_attempts(run, scheduler):
        return fail(tx, run, progress, error)
    delay = retry_delay(scheduler.retry_delay, run.attempts - run.attempts_forgiven)
    return _end_attempt(tx, run, progress, "failed", error, _again(tx.now + delay))


def hand_back(tx: Transaction, run: Run, progress: Progress, reason: str) -> bool:
    """Give the run to another worker, at its old place in the queue and at no cost in attempts."""
    changes = _again(run.not_before) | {"attempts": run.attempts - 1}
    return _end_attempt(tx, run, progress, "handed back", reason, changes)


def wait(tx: Transaction, run: Run, progress: Progress, reason: str, delay: timedelta) -> bool:
    """Put the run off, at no cost in attempts. A wait that goes on for the same reason is recorded once."""
    changes = _again(tx.now + delay) | {"attempts": run.attempts - 1, "waiting_since": run.waiting_since or tx.now}
    if run.waiting_since and run.error == storable(reason) and not progress.store_seconds:
        return _change(tx, run, **changes)
    return _end_attempt(tx, run, progress, "put off", reason, changes)


def correct(tx: Transaction, run: Run, source: str, period: Period) -> bool:
    """Queue a run again that was planned with a source or zone that its tenant no longer has."""
    changes = _again(run.not_before) | period_columns(period)
    return _change(tx, run, **changes, attempts=run.attempts - 1, source=source)


def reap(tx: Transaction, scheduler: Scheduler) -> list[Run]:
    """Take back every run whose lease ran out. Its attempt counts, so a run that kills its worker comes to an end.

    Nobody knows which run of a bundle was at fault. So none of them is charged, and each goes alone the next time.
    """
    expired = _lock(tx, IS_LEASED, runs.c.lease_until < tx.now)
    bundles = {(run.worker, run.started_at) for run in expired if run.state == State.RUNNING and not run.attempts}
    for run in expired:
        error = f"{run.worker} went silent: it was killed, ran out of memory, or lost the ledger"
        if run.state == State.PENDING:
            cancel(tx, [run.id], "the command that asked for it ended before its turn came")
        elif (run.worker, run.started_at) in bundles:
            _end_attempt(tx, run, _last_heard(run), "lost", error, _again(run.not_before) | {"attempts": 0})
        else:
            changes = _again(run.not_before) if _has_attempts(run, scheduler) else _over(tx, State.FAILED)
            _end_attempt(tx, run, _last_heard(run), "lost", error, changes)
    return expired


def cancel(tx: Transaction, ids: Collection[int], reason: str) -> int:
    """Cancel the given runs that are not over. A running one stops its query at its next heartbeat."""
    found = _lock(tx, IS_OPEN, runs.c.id.in_(ids))
    for run in found:
        if not _end_attempt(tx, run, _last_heard(run), "cancelled", reason, _over(tx, State.CANCELLED)):
            tx.execute(update(runs).where(runs.c.id == run.id), _over(tx, State.CANCELLED) | {"error": reason})
    for run in found:
        if run.state == State.RUNNING and run.attempts:
            _leave_place_to_bundle(tx, run)
    return len(found)


def retry(tx: Transaction, ids: Collection[int], window: timedelta) -> list[int]:
    """Queue again those of the runs that ended without a file or are held, with fresh attempts, ahead of any backlog.

    The caller has discarded the files of the held ones.
    """
    changes = _again(tx.now) | {"finished_at": None, "deadline": tx.now + window, "inline": False, "error": None}
    changes |= {"release": None, "released_at": None, "partial": False, "failed_checks": [], "notes": []}
    changes |= {"resolved": False, "told": False}
    changes |= {"priority": Priority.PERSON, "attempts_forgiven": runs.c.attempts, "definitions_digest": None}
    statement = update(runs).where(ENDED_WITHOUT_FILE | IS_HELD, runs.c.id.in_(ids)).values(changes)
    retried = sorted(tx.execute(statement.returning(runs.c.id)).scalars())
    tx.execute(delete(files).where(files.c.run_id.in_(retried)))
    return retried


def resolve(tx: Transaction, ids: Collection[int]) -> list[int]:
    """Note that those of the runs that failed need nobody any more, and return their ids. They stay failed."""
    statement = update(runs).where(runs.c.id.in_(ids), runs.c.state == State.FAILED, ~runs.c.resolved)
    return list(tx.execute(statement.values(resolved=True).returning(runs.c.id)).scalars())


@lru_cache(maxsize=8)
def _take_next(caps: tuple[tuple[str, int], ...]) -> Executable:
    return _TAKE.where(runs.c.id == next_due(dict(caps)))


def _leave_place_to_bundle(tx: Transaction, first: Run) -> None:
    """The runs that were claimed behind a cancelled one go on, so the last of them takes its place at the source."""
    behind = select(runs.c.id).where(IS_LEASED, IS_AHEAD).filter_by(worker=first.worker, started_at=first.started_at)
    last = behind.order_by(runs.c.not_before.desc(), runs.c.id.desc()).limit(1).with_for_update(skip_locked=True)
    if heir := tx.execute(last).scalar():
        tx.execute(update(runs).where(runs.c.id == heir), {"attempts": 1})


def _lease(tx: Transaction, worker: str | None, lease: timedelta) -> dict[str, Any]:
    return {"state": State.RUNNING, "worker": worker, "lease_until": tx.now + lease, "started_at": tx.now, "rows": 0}


def _over(tx: Transaction, state: State) -> dict[str, Any]:
    return {"state": state, "finished_at": tx.now, **_AT_REST}


def _again(moment: datetime) -> dict[str, Any]:
    return {"state": State.PENDING, "not_before": moment, "sent": False, **_AT_REST}


def _has_attempts(run: Run, scheduler: Scheduler) -> bool:
    return not run.inline and run.attempts - run.attempts_forgiven < scheduler.attempts


def _lock(tx: Transaction, *which: ColumnElement[bool]) -> list[Run]:
    rows = tx.execute(select(runs).where(*which).with_for_update())
    return [Run.from_row(row) for row in rows]


def _last_heard(run: Run) -> Progress:
    return Progress(log=list(run.log), rows=run.rows or 0)


def _started(run: Run) -> dict[str, Any]:
    """The ledger learns with its first change that a run which was claimed ahead has started."""
    return {"attempts": run.attempts, "started_at": run.started_at}


def _change(tx: Transaction, run: Run, /, **changes: Any) -> bool:
    return bool(tx.execute(_FENCED, {"run": run.id, "claim": run.claims, **_started(run), **changes}).rowcount)


def _change_own(tx: Transaction, run: Run, /, **changes: Any) -> bool:
    """For a claim that may have been undone, or never committed, so that another may have the same number."""
    own = {"run": run.id, "claim": run.claims, "holder": run.worker, "claimed_at": run.started_at}
    return bool(tx.execute(_OWN, own | changes).rowcount)


def _end_attempt(
    tx: Transaction, run: Run, progress: Progress, outcome: str, error: str | None, changes: dict[str, Any]
) -> bool:
    error = error and storable(error)
    if not _change(tx, run, **changes, error=error):
        return False
    _add_attempt(tx, run, progress, outcome, error, orphan_check_at=tx.now)
    return True


def _add_attempt(
    tx: Transaction, run: Run, progress: Progress, outcome: str, error: str | None, orphan_check_at: datetime | None
) -> None:
    who = {"run_id": run.id, "claim": run.claims, "worker": run.worker, "started_at": run.started_at}
    end = {"ended_at": tx.now, "outcome": outcome, "error": error, "orphan_check_at": orphan_check_at}
    tx.add(attempts, [vars(progress) | who | end | {"log": _lines(progress)}])


def _lines(progress: Progress) -> list[str]:
    return [storable(line) for line in progress.log]


def storable(text: str) -> str:
    """The text redacted, shortened and without the characters that PostgreSQL cannot store."""
    return redact(text)[:MAX_ERROR_LENGTH].replace("\0", "\ufffd").encode(errors="replace").decode()
