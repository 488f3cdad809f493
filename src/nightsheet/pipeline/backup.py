"""Backing up a deployment, restoring it, and tying a store to a ledger that has moved.

A backup is a folder that holds the ledger as a SQLite file, whichever database it came from, and the files.
"""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from sqlalchemy import URL

from nightsheet.errors import NightsheetError
from nightsheet.ledger import history, planned
from nightsheet.ledger.access import audit
from nightsheet.ledger.cleanup import removal
from nightsheet.ledger.copying import copy_ledger
from nightsheet.ledger.database import Ledger
from nightsheet.ledger.known import deployment as known_deployment
from nightsheet.ledger.monitoring import alarms, presence
from nightsheet.outputs.formats import FORMATS
from nightsheet.pipeline.deployment import Deployment
from nightsheet.pipeline.files import as_stored
from nightsheet.pipeline.guards.inspection import FOREIGN_STORE
from nightsheet.pipeline.guards.store import is_behind, read_owner, write_owner
from nightsheet.storage.store import FileLostError, Store

LEDGER, FILES = "ledger.db", "files"
_FILES_AT_ONCE = 50_000


@dataclass
class Copied:
    files: int = 0
    """How many files the ledger names."""
    copied: int = 0
    """How many of them were not at the other end yet."""
    lost: list[str] = field(default_factory=list)


def back_up(deployment: Deployment, folder: Path, on_file: Callable[[int], None]) -> Copied:
    """Copy the ledger and its files, even while Nightsheet runs. A second backup there copies only new files."""
    _refuse_live_ledger(deployment, folder)
    _refuse_later_backup(deployment, folder)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".part-") as scratch:
        copy = _ledger_at(Path(scratch, LEDGER))
        copy_ledger(deployment.ledger, copy)
        copied = _copy_files(copy, deployment.store, _store_in(deployment, folder), on_file)
        copy.engine.dispose()  # closing the last connection folds the -wal file into the ledger
        Path(scratch, LEDGER).replace(folder / LEDGER)
    return copied


def restore(
    deployment: Deployment, folder: Path, send_from: date, replace: bool, on_file: Callable[[int], None]
) -> Copied:
    """Put the backup's rows in place of the ledger's, and put back the files that the store lacks."""
    if not (folder / LEDGER).is_file():
        raise NightsheetError(f"{folder} is not a backup: it has no {LEDGER}; name a folder that `backup` wrote")
    _refuse_live_ledger(deployment, folder)
    _require_stopped(deployment)
    with deployment.ledger.read() as tx:
        if history.newest(tx, history.Filter(), 1) and not replace:
            raise NightsheetError("the ledger has runs, so nothing was restored; add --replace to lose what it holds")
    store = Store(deployment.workspace.settings)
    with tempfile.TemporaryDirectory() as scratch:
        copy = _ledger_at(Path(shutil.copy(folder / LEDGER, scratch)))  # opening an older backup migrates it
        copied = _copy_files(copy, _store_in(deployment, folder), store, on_file)
        copy_ledger(copy, deployment.ledger)
        copy.engine.dispose()
    _tie(deployment, store, send_from)
    return copied


def adopt(deployment: Deployment, send_from: date | None) -> None:
    """Make the store this ledger's. Any other ledger that used it is refused from now on."""
    _require_stopped(deployment)
    store = Store(deployment.workspace.settings)
    owner = read_owner(store)
    with deployment.ledger.read() as tx:
        own, has_files = known_deployment.read(tx), known_deployment.has_files(tx)
    is_unaware = is_behind(own, owner) if owner else store.has_tenant_folders() and not has_files
    if is_unaware and not send_from:
        raise NightsheetError(
            "files may have been sent of which this ledger knows nothing; "
            "add --send-from with the first day that customers have not been sent"
        )
    _tie(deployment, store, send_from)


def _tie(deployment: Deployment, store: Store, send_from: date | None) -> None:
    with deployment.ledger.write(planned.PLANNING) as tx:
        known_deployment.renew(tx, send_from)
        if send_from:
            planned.call_off_before(tx, send_from)
        alarms.clear(tx, FOREIGN_STORE)
        audit.record_access(tx, audit.shell_user(), "adopt", None, f"sending from {send_from}" if send_from else "")
    write_owner(deployment.ledger, store)


def _refuse_live_ledger(deployment: Deployment, folder: Path) -> None:
    """A workspace's var/ has the same layout as a backup, and replacing the ledger's own file would corrupt it."""
    with deployment.ledger.read() as tx:
        location = known_deployment.location(tx)
    if Path(location) == (folder / LEDGER).resolve():
        raise NightsheetError(f"{folder} holds the ledger itself, and not a backup; name another folder")


def _refuse_later_backup(deployment: Deployment, folder: Path) -> None:
    """After a ledger is lost, the nightly backup of the new, empty one must not replace the only good copy."""
    if not (folder / LEDGER).is_file():
        return
    with deployment.ledger.read() as tx:
        own_identity, own_last_run = known_deployment.read(tx).identity, known_deployment.last_run(tx)
    saved = _ledger_at(folder / LEDGER)
    with saved.read() as tx:
        is_later = known_deployment.read(tx).identity != own_identity and known_deployment.last_run(tx) > own_last_run
    saved.engine.dispose()
    if is_later:
        raise NightsheetError(
            f"{folder} holds the backup of another ledger, which has more runs than this one; "
            "bring it back with `nightsheet restore`, or name another folder"
        )


def _require_stopped(deployment: Deployment) -> None:
    with deployment.ledger.read() as tx:
        alive = [one for one in presence.known(tx) if one.alive and one.kind != presence.SCHEDULER]
    if alive:
        raise NightsheetError(
            f"the {alive[0].kind} {alive[0].name} is using the ledger; stop all processes, and try again"
        )


def _copy_files(ledger: Ledger, source: Store, target: Store, on_file: Callable[[int], None]) -> Copied:
    done, after = Copied(), ""
    while True:
        with ledger.read() as tx:
            files = removal.stored_files(tx, after, _FILES_AT_ONCE)
        if not files:
            return done
        for file in files:
            stored = as_stored(file)
            try:
                if not target.has(stored):
                    with source.open(stored) as content, target.draft(stored.key) as draft:
                        shutil.copyfileobj(content, draft.file)
                        target.sync(target.publish(draft, FORMATS[file.format].media_type).key)
                    done.copied += 1
            except FileLostError:
                done.lost.append(source.location(stored.key))
            done.files += 1
            on_file(done.files)
            after = stored.key


def _ledger_at(path: Path) -> Ledger:
    return Ledger(URL.create("sqlite", database=str(path)))


def _store_in(deployment: Deployment, folder: Path) -> Store:
    return Store(deployment.workspace.settings.model_copy(update={"storage_url": str(folder.resolve() / FILES)}))
