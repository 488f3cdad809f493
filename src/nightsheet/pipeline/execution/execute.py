"""One attempt at a claimed run, from its definition to its stored files."""

from functools import partial

from nightsheet.databases.deadlines import giving_up_when
from nightsheet.ledger.run import Run
from nightsheet.outputs.figures import with_figures
from nightsheet.outputs.making import drafted
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution.commit import Outcome
from nightsheet.pipeline.execution.lease import LeaseKeeper
from nightsheet.pipeline.execution.places import take_places
from nightsheet.pipeline.execution.prepare import prepare
from nightsheet.pipeline.execution.reader import Reader
from nightsheet.pipeline.execution.steps import (
    apply_when_empty,
    convert_files,
    encrypt_files,
    require_ready,
    store_files,
    wait_if_edited,
    write_files,
)
from nightsheet.pipeline.files import file_key
from nightsheet.pipeline.release.corrections import corrected_by, require_change
from nightsheet.pipeline.release.decision import Built
from nightsheet.pipeline.release.unowned import count_once
from nightsheet.reports.mail import wording_of
from nightsheet.reports.passwords import password_of


def make_file(deployment: Deployment, run: Run, keeper: LeaseKeeper, only_format: str | None = None) -> Built:
    job = prepare(deployment, run, only_format)
    take_places(deployment.ledger, run, job.request, keeper)
    store = deployment.store
    with drafted(job.request.report, lambda ending: store.draft(file_key(run, run.claims, ending))) as outputs:
        count = partial(count_once, deployment.ledger, run)
        with Reader(job.request, keeper, job.previous_rows, count, is_scheduled=run.slot is not None) as reader:
            require_ready(reader, job.tasks)
            request = with_figures(job.request, reader.read)
            mail = wording_of(request, job.tenant_columns, run.id)
            password = password_of(request)
            written = write_files(request, reader, outputs, keeper)
            verdict = reader.finish()
        replaced = corrected_by(deployment, run)
        if not replaced:
            apply_when_empty(request.report, verdict)
        convert_files(request, outputs, keeper)
        correction = require_change(deployment, replaced, request, outputs)
        encrypt_files(request, outputs, password, keeper)
        files = store_files(store, outputs, run, request, keeper)
    return Built(
        files=files,
        rows=written.rows,
        notes=written.notes + job.remarks,
        partial=request.partial_at is not None,
        failed_checks=[*verdict.failed_checks, *filter(None, [correction.doubt])],
        needs_approval=request.report.approve,
        compared_with=correction.replaces,
        mail=mail,
    )


def attempt(deployment: Deployment, run: Run, keeper: LeaseKeeper, only_format: str | None = None) -> Outcome:
    """Make the run's files. Whatever goes wrong is returned, and so is a request to exit."""
    try:
        with giving_up_when(lambda: keeper.interruption is not None):
            return make_file(deployment, run, keeper, only_format)
    except Exception as error:
        return keeper.interruption or wait_if_edited(deployment.workspace, run, keeper, error)
    except BaseException as exit_or_panic:  # polars raises panics
        return exit_or_panic
