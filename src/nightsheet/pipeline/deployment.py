"""What every step of the pipeline works on: a workspace, with its ledger and its file store."""

from functools import cached_property
from pathlib import Path

from nightsheet.ledger.database import Ledger
from nightsheet.storage.store import Store
from nightsheet.urls import database_url
from nightsheet.workspace.workspace import Workspace


class Deployment:
    def __init__(self, root: Path) -> None:
        self.workspace = Workspace(root)
        settings = self.workspace.settings
        self.ledger = Ledger(database_url(settings.ledger_url, "ledger_url", settings.root), settings.scheduler.lease)

    @cached_property
    def store(self) -> Store:
        return Store(self.workspace.settings)
