"""Nightsheet's own processes, started for as long as a command lasts."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

STOP_SECONDS = 30


@contextmanager
def running(
    root: Path, *commands: Sequence[str], log: IO[bytes] | None = None
) -> Iterator[list[subprocess.Popen[bytes]]]:
    program = [sys.executable, "-P", "-m", "nightsheet", "--workspace", str(root)]
    children: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            children.append(
                subprocess.Popen([*program, *command], stdin=subprocess.DEVNULL, stdout=log or 2, stderr=log)
            )
        yield children
    finally:
        for child in children:
            child.terminate()
        for child in children:
            try:
                child.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
