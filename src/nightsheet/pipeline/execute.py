"""One attempt at a claimed run, from its definition to the commit that publishes its file."""

import time
from collections.abc import Callable

from nightsheet.errors import NightsheetError
from nightsheet.ledger.run import Run
from nightsheet.ledger.transitions import Published
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.endings import NotReadyError, SkippedError, commit
from nightsheet.pipeline.files import file_key
from nightsheet.pipeline.prepare import prepare
from nightsheet.pipeline.reader import Reader
from nightsheet.pipeline.watch import Watch
from nightsheet.reports.build import build


def execute(
    deployment: Deployment,
    run: Run,
    should_stop: Callable[[], bool],
    goes_on: Callable[[], bool] = lambda: False,
    on_rows: Callable[[int], None] | None = None,
) -> Run | None:
    """However the attempt ends, the ledger is told. Only a request to exit is raised again.

    If the caller then `goes_on`, its next run is claimed with the same commit, and returned.
    """
    result: Published | BaseException
    with Watch(deployment.ledger, deployment.workspace.settings.scheduler, run, should_stop, on_rows) as watch:
        try:
            result = _build_and_store(deployment, run, watch)
        except BaseException as error:
            result = (watch.interruption or error) if isinstance(error, Exception) else error
        if isinstance(result, SystemExit | KeyboardInterrupt):
            commit(deployment, run, watch, result, should_stop, and_claim=False)
            raise result
        return commit(deployment, run, watch, result, should_stop, and_claim=goes_on() and not should_stop())


def _build_and_store(deployment: Deployment, run: Run, watch: Watch) -> Published:
    store, progress = deployment.store, watch.progress
    request, task, remarks = prepare(deployment.workspace, run)
    watch.note(f"building {run.period.label} from the source {request.source.name}")
    started = time.perf_counter()
    with store.draft(file_key(run, run.claims)) as draft:
        with Reader(request, watch) as reader:
            if task and not reader.is_ready(task):
                raise NotReadyError(f"{task.file}: ready says that the data is not there yet")
            written = build(request, reader.read, draft.file, draft.scratch)
        built = time.perf_counter()
        progress.write_seconds = max(built - started - progress.query_seconds, 0)
        watch.raise_if_interrupted()
        if request.report.tables and not written.rows and request.report.when_empty != "send":
            reason = f'there were no rows, and when_empty is "{request.report.when_empty}" in {request.report.file}'
            raise SkippedError(reason) if request.report.when_empty == "skip" else NightsheetError(reason)
        stored = store.publish(draft)
    progress.store_seconds = time.perf_counter() - built
    watch.note(f"stored {stored.bytes:,} bytes")
    return Published(stored.key, stored.bytes, stored.sha256, written.rows, written.notes + remarks)
