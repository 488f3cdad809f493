"""Waits for room at each further source of a report."""

import time

from nightsheet.ledger import places, queue
from nightsheet.ledger.database import Ledger
from nightsheet.ledger.run import Run
from nightsheet.pipeline.execution.supervisor import Supervisor
from nightsheet.reports.request import Request

POLL_SECONDS = 0.1


def take_places(ledger: Ledger, run: Run, request: Request, keeper: Supervisor) -> None:
    for source in request.source_names[1:]:
        keeper.holds_places = True
        cap = request.settings.source(source).max_concurrent
        while True:
            keeper.raise_if_interrupted()
            with ledger.write(queue.CLAIMS) as tx:
                if places.take(tx, run, source, cap):
                    break
            time.sleep(POLL_SECONDS)
