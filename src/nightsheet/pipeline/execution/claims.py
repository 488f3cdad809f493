"""Taking the next runs for this process."""

from nightsheet.config.settings import Settings
from nightsheet.ledger import queue, transitions
from nightsheet.ledger.database import Transaction
from nightsheet.ledger.monitoring.presence import this_process
from nightsheet.ledger.run import Run
from nightsheet.pipeline.deployment import Deployment


def claim_next(deployment: Deployment) -> Run | None:
    settings = deployment.workspace.settings
    with deployment.ledger.write(by_index=True) as tx:
        return next(iter(claim_within(tx, settings)), None)


def claim_within(tx: Transaction, settings: Settings, most: int = 1) -> list[Run]:
    """Claim the next runs in this transaction. Call it last, since other claims wait from here until the commit."""
    tx, lease = tx.locking(queue.CLAIMS), settings.scheduler.lease
    if not (first := transitions.start_next(tx, settings.caps, this_process(), lease)):
        return []
    return [first, *(transitions.claim_ahead(tx, first, most - 1, lease) if most > 1 and queue.may_lead(first) else ())]
