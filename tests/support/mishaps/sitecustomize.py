"""Loaded into the processes of a Cluster. Makes things go wrong at the moment that a workbook's file is opened."""

import os
import signal
import sys
import time
from pathlib import Path

FLAGS = Path(os.environ["MISHAPS"])


def on_open(event, arguments):
    if event != "open" or not str(arguments[0]).endswith(".xlsx.part"):
        return
    path = Path(arguments[0])
    if path.name.startswith("dies_"):
        os.kill(os.getpid(), signal.SIGKILL)
    if path.name.startswith("hungry_"):
        bytearray(2**60)
    if (FLAGS / "disk-full").exists():
        path.symlink_to("/dev/full")
    while (FLAGS / "stuck").exists():
        time.sleep(0.05)


sys.addaudithook(on_open)
