from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from nightsheet.errors import NightsheetError


def upgrade(connection: Connection, found: str | None, version_table: str) -> None:
    """Bring the ledger from version `found` to the latest, inside the caller's transaction."""
    config = Config(attributes={"connection": connection, "version_table": version_table})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    if found and found not in known:
        raise NightsheetError(
            f"the ledger is at version {found}, which is newer than this Nightsheet knows ({known[0]}); "
            "upgrade Nightsheet on this machine"
        )
    command.upgrade(config, "head")
