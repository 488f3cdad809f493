"""`demo`, `init`, `check` and `tenants list`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nightsheet.cli.options import HERE, AsJson, Folder
from nightsheet.cli.output import count, print_json, print_table, printable, progress_bar, say

if TYPE_CHECKING:
    from nightsheet.reports.request import Request


def demo(
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, nightsheet-demo.")] = None,
    seed_only: Annotated[
        bool, typer.Option("--seed-only", help="Only fill the example shop, up to yesterday.")
    ] = False,
    as_json: AsJson = False,
    folder: Folder = HERE,
) -> None:
    """See a whole night on an example shop.

    Writes the example workspace and its data, then runs a real staggered fan-out through Celery.

    \b
    Example:
      nightsheet demo
    """
    from nightsheet.cli.demo import run_demo

    run_demo(directory or (Path("nightsheet-demo") if folder == HERE else folder), seed_only, as_json)


def init(
    directory: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, the current folder.")] = None,
    folder: Folder = HERE,
) -> None:
    """Start a workspace from the example, with its data.

    No file that is already there is changed.

    \b
    Example:
      nightsheet init my-reports
    """
    from nightsheet.cli.demo import start_from_example

    start_from_example(directory or folder)


def check(as_json: AsJson = False, folder: Folder = HERE) -> None:
    """Try every definition, query and template against the live sources.

    Prints how each table that a report reads is confined to its tenant. Exits 1 if there is a problem.

    \b
    Example:
      nightsheet check
    """
    from nightsheet.workspace.check import check
    from nightsheet.workspace.workspace import Workspace

    with progress_bar("Checking") as show:

        def track(requests: "list[Request]") -> "Iterator[Request]":
            for done, request in enumerate(requests):
                show(done, len(requests))
                yield request

        found = check(Workspace(folder), track)
    if as_json:
        print_json({"ok": not found.problems, **vars(found)})
    else:
        for report, tables in found.reports.items():
            print(
                printable("\n".join([f"reports/{report}.toml", *(f"  {name}: {how}" for name, how in tables.items())]))
            )
    for remark in found.remarks:
        say(f"note: {remark}")
    for problem in found.problems:
        say(f"error: {problem}")
    if found.problems:
        raise typer.Exit(1)
    say(f"ok: {count(len(found.reports), 'report')} for {count(found.tenants, 'active tenant')}")


def list_tenants(as_json: AsJson = False, folder: Folder = HERE) -> None:
    """List the tenants. Exits 1 if a row or a list has a problem.

    \b
    Example:
      nightsheet tenants list --json
    """
    from nightsheet.workspace.workspace import Workspace

    registry = Workspace(folder).registry()
    tenants = registry.tenants.values()
    if as_json:
        print_json([tenant.columns() | {"emails": tenant.emails} for tenant in tenants])
    elif tenants:
        rows = [tenant.columns() for tenant in tenants]
        names = [name for name in registry.columns if any(row.get(name) not in (None, "", "default") for row in rows)]
        print_table(names, ([row.get(name) for name in names] for row in rows))
    for problem in registry.problems:
        say(f"error: {problem.message}")
    if registry.problems:
        raise typer.Exit(1)
