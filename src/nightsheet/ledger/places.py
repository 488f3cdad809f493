"""A run's places at its further sources.

A run is claimed with a place at the first of its sources in the order of their names. It then asks for the others in
that order, so no two runs can each wait for what the other has. A place counts only while its attempt runs.
"""

from sqlalchemy import delete, func, select, update

from nightsheet.ledger.database import Transaction
from nightsheet.ledger.queue import PLACES_IN_FORCE
from nightsheet.ledger.run import Run
from nightsheet.ledger.schema import IS_AT_WORK, IS_LEASED, places, runs


def take(tx: Transaction, run: Run, source: str, cap: int) -> bool:
    """Join the line for a place, and take it if its turn has come. `tx` holds the lock `queue.CLAIMS`."""
    own = {"run_id": run.id, "claim": run.claims, "source": source}
    tx.execute(tx.insert(places).on_conflict_do_nothing(), own | {"asked_at": tx.now, "is_taken": False})
    in_line = PLACES_IN_FORCE.add_columns(places.c.run_id).where(places.c.source == source)
    waiting = tx.execute(in_line.order_by(places.c.is_taken.desc(), places.c.asked_at, places.c.run_id)).all()
    is_running_there = IS_AT_WORK & (runs.c.source == source)
    room = cap - tx.execute(select(func.count()).where(is_running_there)).scalar_one()
    if run.id not in [row.run_id for row in waiting[: max(room, 0)]]:
        return False
    tx.execute(update(places).filter_by(**own).values(is_taken=True))
    return True


def forget_ended(tx: Transaction) -> None:
    tx.execute(delete(places).where(places.c.run_id.not_in(select(runs.c.id).where(IS_LEASED))))
