"""`worker`, `beat` and `up`."""

import os
import time
from typing import Annotated

import typer

from nightsheet.cli import options
from nightsheet.cli.options import HERE, Folder
from nightsheet.cli.output import say

Concurrency = Annotated[
    int | None,
    typer.Option(
        min=1, max=256, metavar="N", help="Reports at once. By default what the sources allow, up to the cores."
    ),
]


def worker(concurrency: Concurrency = None, folder: Folder = HERE) -> None:
    """Build the reports that are due, until stopped.

    Run as many as you like. SIGTERM hands the runs in progress back to the others.

    \b
    Example:
      nightsheet worker --concurrency 4
    """
    from nightsheet.tasks.processes import run_worker

    deployment = options.deployment_in(folder)
    usual = max(2, min(sum(deployment.workspace.settings.caps.values()), os.cpu_count() or 1))
    raise typer.Exit(run_worker(deployment, concurrency or usual))


def beat(folder: Folder = HERE) -> None:
    """Fire the tasks at their slots, until stopped.

    A second one stands by, and takes over if the first dies.

    \b
    Example:
      nightsheet beat
    """
    from nightsheet.tasks.processes import run_beat

    raise typer.Exit(run_beat(options.deployment_in(folder)))


def up(concurrency: Concurrency = None, folder: Folder = HERE) -> None:
    """Run beat and a worker together.

    If one of them ends, the other is stopped and the command exits 1.

    \b
    Example:
      nightsheet up
    """
    from nightsheet.cli.children import running

    root = options.deployment_in(folder).workspace.root
    commands = [["beat"], ["worker", *(["--concurrency", str(concurrency)] if concurrency else [])]]
    try:
        with running(root, *commands) as children:
            while not (
                ended := [
                    name for (name, *_), child in zip(commands, children, strict=True) if child.poll() is not None
                ]
            ):
                time.sleep(0.2)
    except (KeyboardInterrupt, SystemExit):
        return
    say(f"error: {ended[0]} ended, so the rest was stopped")
    raise typer.Exit(1)
