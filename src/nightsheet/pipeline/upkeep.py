"""Tidying up, a bounded amount at each tick."""

from nightsheet.ledger import litter, presence
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.files import file_key

BATCH = 200


def upkeep(deployment: Deployment) -> None:
    with deployment.ledger.write() as tx:
        presence.forget_the_dead(tx)
    sweep_litter(deployment)


def sweep_litter(deployment: Deployment) -> None:
    """Remove what failed attempts left. Only they are looked at, so no other file in the store is ever at risk."""
    with deployment.ledger.read() as tx:
        due = litter.due(tx, BATCH)
    for one in due:
        deployment.store.remove(file_key(one.run, one.claim))
    if due:
        with deployment.ledger.write() as tx:
            litter.swept(tx, due, deployment.workspace.settings.scheduler.max_wait)
