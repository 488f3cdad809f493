"""The long form of the fault test: a night of 1,000 tenants through 102 faults, on Redis and PostgreSQL."""

import argparse
import tempfile
from pathlib import Path

from tests.support.faults.night import CAP, survive_night


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=102)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="make most runs quick, so that they go in bundles")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        audit = survive_night(Path(folder), options.tenants, options.faults, options.seed, options.quick)
    print(f"{audit.faults.total()} faults: {dict(audit.faults)}")
    print(f"files: {dict(audit.releases)}; peak {audit.peak} at cap {CAP}")
    print(f"{audit.mails} mails received, and {audit.repeats} repeats with the same Message-ID")
    print(f"{audit.lost_in_bundles} runs were lost in bundles, and made again")
    print(f"the two tenants that can never succeed: {audit.poisoned}")
    if audit.broken or audit.peak > CAP:
        raise SystemExit(f"a promise was broken: {audit}")


if __name__ == "__main__":
    main()
