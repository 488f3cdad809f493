"""What is wrong with a workspace's definitions, as far as can be told without running a report."""

from collections.abc import Iterator
from contextlib import contextmanager

from nightsheet.definitions import within
from nightsheet.errors import NightsheetError
from nightsheet.workspace.workspace import Workspace


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Note a problem, once, and go on."""
    try:
        yield
    except NightsheetError as error:
        if str(error) not in problems:
            problems.append(str(error))


def definition_problems(workspace: Workspace) -> list[str]:
    registry = workspace.registry()
    problems = [problem.message for problem in registry.problems]
    with collecting(problems):
        workspace.read_settings()
    settings = workspace.settings
    for tenant in {tenant.source: tenant for tenant in reversed(workspace.tenants_of())}.values():
        with collecting(problems), within(f'tenant "{tenant.id}"'):
            settings.source(tenant.source)
    for name in workspace.report_names():
        with collecting(problems):
            workspace.tenants_of(workspace.report(name))
    for name in workspace.task_names():
        with collecting(problems):
            task = workspace.task(name)
            workspace.tenants_of(task)
            for report in set(task.reports or ()).difference(workspace.report_names()):
                with within(f"{task.file}: reports"):
                    workspace.report(report)
    return problems
