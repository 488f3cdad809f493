"""How long whole commands take, beside importing SQLAlchemy and openpyxl. The median of several runs."""

import argparse
import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nightsheet
from tests.support.cluster import PROGRAM
from tests.support.shop import Shop

COMMANDS = {
    'python -c "import sqlalchemy, openpyxl"': [sys.executable, "-c", "import sqlalchemy, openpyxl"],
    "nightsheet --help": [PROGRAM, "--help"],
    "nightsheet runs list": [PROGRAM, "runs", "list"],
    "nightsheet run sales --tenant a": [PROGRAM, "run", "sales", "--tenant", "a"],
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=15)
    options = parser.parse_args(arguments)
    compileall.compile_dir(Path(nightsheet.__file__).parent, quiet=1)  # as installing it does
    times = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        Shop(Path(folder))
        for _ in range(options.repeat):
            for name, command in COMMANDS.items():
                start = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    for name, median in medians.items():
        print(f"  {name:42}{median:7.3f} s{median / next(iter(medians.values())):6.2f}x")


if __name__ == "__main__":
    main()
