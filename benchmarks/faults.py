"""The long form of the fault test: a night of 1,000 tenants through 100 faults, on Redis and PostgreSQL."""

import argparse
import tempfile
from pathlib import Path

from tests.support.faults import CAP, survive_night


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        audit = survive_night(Path(folder), options.tenants, options.faults, options.seed)
    print(f"{audit.faults.total()} faults: {dict(audit.faults)}")
    print(f"{audit.succeeded} succeeded, {len(audit.lost)} lost, {len(audit.committed_twice)} committed twice")
    print(f"{len(audit.wrong_rows)} with wrong rows, {len(audit.orphans)} orphan files, peak {audit.peak} at cap {CAP}")
    print(f"the two tenants that can never succeed: {audit.poisoned}")
    if audit.lost or audit.committed_twice or audit.wrong_rows or audit.orphans or audit.peak > CAP:
        raise SystemExit(f"the promise was broken: {audit}")


if __name__ == "__main__":
    main()
