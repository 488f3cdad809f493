"""Taking the next run for this process."""

from nightsheet.ledger import queue, transitions
from nightsheet.ledger.database import Transaction
from nightsheet.ledger.presence import this_process
from nightsheet.ledger.run import Run
from nightsheet.pipeline.deployment import Deployment
from nightsheet.settings import Settings


def claim_next(deployment: Deployment) -> Run | None:
    settings = deployment.workspace.settings
    with deployment.ledger.write(queue.CLAIMS, by_index=True) as tx:
        return claim_within(tx, settings)


def claim_within(tx: Transaction, settings: Settings) -> Run | None:
    return transitions.start_next(tx, settings.caps, this_process(), settings.scheduler.lease)
