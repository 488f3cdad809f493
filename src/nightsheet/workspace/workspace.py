"""A workspace's definitions, read again whenever their files change, so that edits need no restart."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from nightsheet.config.definitions import within
from nightsheet.config.settings import FILE, Settings, load_settings
from nightsheet.errors import NightsheetError, NotFoundError, did_you_mean
from nightsheet.reports.addresses import addressed
from nightsheet.reports.definition import Report, load_report
from nightsheet.tasks.task import Task, load_task
from nightsheet.tenants.cells import MAX_ROWS
from nightsheet.tenants.registry import Registry, list_files, load_registry
from nightsheet.tenants.tenant import INTERNAL_ID, Tenant
from nightsheet.workspace.sharing import refuse_sharing

if TYPE_CHECKING:
    from nightsheet.ledger.run import Run

FOLDERS = ("reports", "tenants", "tasks", "templates")
SQL_LIST_AGE = timedelta(minutes=1)
"""How long a list of tenants from a query is cached. Planning a slot always runs the query again."""
SQL_LIST_TIMEOUT = timedelta(minutes=1)

T = TypeVar("T")


@dataclass(frozen=True)
class _Cached:
    stamp: object
    value: Any
    read_at: float


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if not any((self.root / name).exists() for name in (FILE, *FOLDERS)):
            raise NightsheetError(
                f"{self.root} is not a workspace: it has no {FILE}; "
                "start one with `nightsheet init`, or name one with --workspace"
            )
        self._cache: dict[str, _Cached] = {}
        self._settings = self.read_settings()

    @property
    def settings(self) -> Settings:
        """The last good settings stay in force after a broken edit, and while a deploy has the file gone or empty."""
        with suppress(NightsheetError, OSError):
            if (self.root / FILE).stat().st_size:
                self._settings = self.read_settings()
        return self._settings

    def read_settings(self) -> Settings:
        return self._cached(FILE, _stamp_of(self.root / FILE), partial(load_settings, self.root))

    def report_names(self) -> list[str]:
        return self._names("reports")

    def task_names(self) -> list[str]:
        return self._names("tasks")

    def report(self, name: str) -> Report:
        return self._definition("report", name, load_report)

    def task(self, name: str) -> Task:
        return self._definition("task", name, load_task)

    def readable_reports(self) -> Mapping[str, Report]:
        """The reports whose definitions can be read, by name."""
        return self._readable("reports", load_report)

    def readable_tasks(self) -> Mapping[str, Task]:
        return self._readable("tasks", load_task)

    def tasks_giving(self, tenant: Tenant, report: str) -> list[Task]:
        """The readable tasks that make this report for this tenant."""
        tasks = self.readable_tasks().values()
        return [task for task in tasks if task.gives(tenant, report)]

    def digest(self) -> str:
        """A digest of the settings, reports, templates and locales, which is the same on every machine."""
        stamps = [(str(self.root / FILE), _stamp_of(self.root / FILE))]
        stamps += sorted(
            _stamp(self.root / "reports") + _stamp(self.root / "templates") + _stamp(self.root / "locales")
        )
        return self._cached("digest", stamps, lambda: _digest_of(Path(file) for file, _ in stamps))

    def list_time(self) -> datetime:
        """How recent the addresses in lists and definitions are. A query's answer is as recent as the asking."""
        files = [*list_files(self.root), *(self.root / "reports").glob("*.toml"), *self.root.glob(FILE)]
        if any(path.suffix.lower() == ".sql" for path in files):
            return datetime.now(UTC)
        times = [0.0]
        with suppress(OSError):
            times += (path.stat().st_mtime for path in files)
        return datetime.fromtimestamp(max(times), UTC)

    def reports_of(self, task: Task) -> Sequence[str]:
        return self.report_names() if task.reports is None else list(dict.fromkeys(task.reports))

    def registry(self, max_age: timedelta = SQL_LIST_AGE) -> Registry:
        settings, stamp = self.settings, _stamp(self.root / "tenants")
        cached = self._cache.get("tenants")
        has_query = any(path.lower().endswith(".sql") for path, *_ in stamp)
        is_stale = False
        if cached and has_query:
            is_outage = not cached.value.complete and any(problem.transient for problem in cached.value.problems)
            is_stale = is_outage or time.monotonic() - cached.read_at >= max_age.total_seconds()
        return self._cached(
            "tenants",
            (stamp, settings),
            lambda: refuse_sharing(load_registry(self.root, self._query_tenants), settings),
            is_stale,
        )

    def while_unchanged(self, key: str, make: Callable[[], T]) -> T:
        """What `make` gave last time, unless a setting, a report, a task or a tenant has changed since."""
        stamp = self.settings, self.registry(), _stamp(self.root / "reports"), _stamp(self.root / "tasks")
        value = self._cached(key, stamp, make)
        self._cache[key] = _Cached(stamp, value, time.monotonic())  # a list that was read again is compared only once
        return value

    def tenants_of(self, *definitions: Task | Report) -> list[Tenant]:
        """The active tenants that each of the definitions selects. An internal report has only its stand-in."""
        registry = self.registry()
        for report in definitions:
            if isinstance(report, Report) and report.is_internal:
                stand_in = registry.owner(INTERNAL_ID, report.timezone)
                tasks = (task for task in definitions if isinstance(task, Task))
                return [stand_in] if all(task.gives(stand_in, report.name) for task in tasks) else []
        chosen = registry.select({})
        for definition in definitions:
            if definition.tenants:
                with within(f"{definition.file}: tenants"):
                    ids = {tenant.id for tenant in registry.select(definition.tenants)}
                chosen = [tenant for tenant in chosen if tenant.id in ids]
        return chosen

    def addressed(self, tenant: Tenant, run: "Run") -> Tenant:
        """The tenant, with the addresses that this run is mailed to. A report that is gone has none of its own."""
        try:
            return addressed(self.settings.email, self.report(run.report), tenant, run.mail.get("addresses", {}))
        except NotFoundError:
            return tenant

    def _names(self, folder: str) -> list[str]:
        return sorted(path.stem for path in (self.root / folder).glob("*.toml") if not path.name.startswith("."))

    def _readable(self, folder: str, load: Callable[[Path], T]) -> Mapping[str, T]:
        def load_all() -> dict[str, T]:
            found = {}
            for name in self._names(folder):
                with suppress(NightsheetError):
                    found[name] = load(self.root / folder / f"{name}.toml")
            return found

        return self._cached(folder, _stamp(self.root / folder), load_all)

    def _definition(self, kind: str, name: str, load: Callable[[Path], T]) -> T:
        folder = self.root / f"{kind}s"

        def load_known() -> T:
            if name not in (names := self._names(folder.name)):
                hint = did_you_mean(name, names) or f"; the {kind}s are the .toml files in {kind}s/"
                raise NotFoundError(f'there is no {kind} "{name}"{hint}')
            return load(folder / f"{name}.toml")

        return self._cached(f"{kind} {name}", _stamp(folder), load_known)

    def _cached(self, key: str, stamp: object, load: Callable[[], T], is_stale: bool = False) -> T:
        """While a value is loaded anew, other threads can still have the old one."""
        cached = self._cache.get(key)
        if is_stale or cached is None or cached.stamp != stamp:
            read_at = time.monotonic()
            cached = self._cache[key] = _Cached(stamp, load(), read_at)
        return cast(T, cached.value)

    def _query_tenants(self, sql: str) -> tuple[Sequence[str], Iterable[Sequence[object]]]:
        from nightsheet.data.batches import python_rows
        from nightsheet.databases.generic.connection import open_source

        source = self.settings.source("default")
        with open_source(source.model_copy(update={"timeout": SQL_LIST_TIMEOUT}), None) as connection:
            result = connection.read(sql)
            return [column.name for column in result.columns], list(islice(python_rows(result), MAX_ROWS + 1))


def _digest_of(paths: Iterable[Path]) -> str:
    """A large file, such as a template or a picture, counts by its size alone."""
    digest = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            is_text = path.suffix.lower() in (".toml", ".sql", ".py")
            digest.update(repr((path.name, path.read_bytes() if is_text else path.stat().st_size)).encode())
    return digest.hexdigest()[:16]


def _stamp(folder: Path) -> list[tuple[str, object]]:
    """A value that changes whenever any file under `folder` changes."""
    files = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    return [(file, _stamp_of(file)) for file in files]


def _stamp_of(file: Path | str) -> object:
    try:
        stat = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
