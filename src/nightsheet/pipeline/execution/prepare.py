"""Looks a claimed run up in the workspace, which may have been edited in the hours since it was planned."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from nightsheet.errors import NightsheetError, NotFoundError, NotReadyError, TransientError
from nightsheet.ledger import issued
from nightsheet.ledger.run import Purpose, Run
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.execution.outcomes import MisplannedError, SkippedError
from nightsheet.reports.definition import Report
from nightsheet.reports.request import Request
from nightsheet.tasks.task import Task
from nightsheet.tenants.registry import Registry
from nightsheet.tenants.tenant import INTERNAL_ID, Tenant
from nightsheet.workspace.workspace import SQL_LIST_AGE, Workspace

MISSING_TENANT_PATIENCE = timedelta(hours=1)
"""A tenant that has been off its list for this long was taken off on purpose."""
_NO_LONGER = "the tenant is no longer active, or no longer gets this report"


@dataclass(frozen=True)
class Job:
    request: Request
    tasks: Sequence[Task]
    """The tasks whose `ready` has to be true."""
    previous_rows: int | None
    remarks: list[str]
    tenant_columns: Collection[str]


def prepare(deployment: Deployment, run: Run, only_format: str | None = None) -> Job:
    """`only_format` takes the place of the report's formats, for a draft that someone wants in that one."""
    workspace, started = deployment.workspace, run.started_at or run.created_at
    registry = workspace.registry(max_age=SQL_LIST_AGE if run.inline else min(started - run.created_at, SQL_LIST_AGE))
    settings, report = workspace.settings, _report(workspace, run)
    tenant = registry.owner(run.tenant, report.timezone) if run.tenant == INTERNAL_ID else _tenant(registry, run)
    if not (tenant.active and report.is_for(tenant)):
        raise SkippedError(_NO_LONGER)
    tasks = _tasks(workspace, run, tenant) if run.purpose.issues else []

    if only_format:
        report = report.in_format(only_format)
    period = run.period
    if not period.zone:
        period = replace(settings.calendar.parse(period.label, tenant.zone), kind=period.kind)
    source = report.source_names(tenant.source)[0]
    if (source, period) != (run.source, run.period):
        raise MisplannedError(source, period)

    remarks = [registry.remarks[tenant.id]] if tenant.id in registry.remarks else []
    is_partial = started < period.end
    if is_partial and run.purpose == Purpose.PERIOD:
        raise NotReadyError("the period is not over yet")
    if is_partial:
        remarks.append("the period was not over when this was built")
    previous_rows = None
    if report.checks or report.empty_if:
        with deployment.ledger.read() as tx:
            previous_rows = issued.previous_rows(tx, run.tenant, run.report, period)
    return Job(
        Request(settings, report, tenant, period, started if is_partial else None, given_params=run.params),
        tasks,
        previous_rows,
        remarks,
        registry.columns,
    )


def _report(workspace: Workspace, run: Run) -> Report:
    """The ledger may know a planned run's report by a new name that a deploy has not yet brought to this machine."""
    try:
        return workspace.report(run.report)
    except NotFoundError as error:
        if not run.definitions_digest:
            raise
        raise NotReadyError(str(error)) from None


def _tenant(registry: Registry, run: Run) -> Tenant:
    """The run's tenant. If its row has broken or gone since the run was planned, the run waits for it to come back."""
    if not registry.complete and run.tenant not in registry.tenants and run.tenant not in registry.faults:
        raise NotReadyError(next(problem.message for problem in registry.problems if problem.tenant_id is None))
    try:
        return registry.get(run.tenant)
    except NightsheetError as error:
        if isinstance(error, TransientError) or not (run.source and run.definitions_digest):
            raise
        patience = timedelta.max if run.tenant in registry.faults else MISSING_TENANT_PATIENCE
        raise NotReadyError(str(error), patience) from None


def _tasks(workspace: Workspace, run: Run, tenant: Tenant) -> list[Task]:
    """Every task that gives the tenant this report now, whichever one planned the run, and whatever its name."""
    readable, tasks = workspace.readable_tasks(), workspace.tasks_giving(tenant, run.report)
    if run.task and run.task in readable:
        readable[run.task].cron_of(tenant)  # a tenant whose own cron is wrong was planned only so that it fails here
        if tasks:
            return tasks
    try:  # a broken task may be the one that the tenant has moved to, or whose `ready` applies
        for name in set(workspace.task_names()).difference(readable):
            workspace.task(name)
    except NightsheetError as error:
        raise NotReadyError(str(error)) from None
    if run.task in readable:
        raise SkippedError(_NO_LONGER)
    if run.task and not tasks:
        raise NotReadyError(f'tasks/{run.task}.toml is gone, and no other task gives "{tenant.id}" this report')
    return tasks
