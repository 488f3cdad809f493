"""What a run's file is called, for people and in the store."""

import hashlib

from nightsheet.errors import NotFoundError
from nightsheet.ledger.run import Run, State
from nightsheet.storage.store import Stored
from nightsheet.tenants.names import safe_name


def tenant_folder(tenant: str) -> str:
    """Unlike for any other id, also on a disk that ignores case."""
    return f"{safe_name(tenant)}-{_digest(tenant)[:16]}"


def file_name(run: Run) -> str:
    return f"{_stem(run)}.xlsx"


def file_key(run: Run, claim: int) -> str:
    """Each attempt has its own, so a late one overwrites nothing; nor does a ledger restored from a backup."""
    made = _digest(run.created_at.isoformat())[:6]
    return f"{tenant_folder(run.tenant)}/{_stem(run)}.{run.id}-{claim}-{made}.xlsx"


def stored_file(run: Run) -> Stored:
    if run.file is None or run.bytes is None or run.sha256 is None:
        why = "retention has removed it" if run.state == State.SUCCEEDED else f"its state is {run.state}"
        raise NotFoundError(f"run {run.id} has no file: {why}")
    return Stored(run.file, run.bytes, run.sha256)


def _stem(run: Run) -> str:
    tenant = safe_name(run.tenant)
    if tenant != run.tenant:
        tenant += f"-{_digest(run.tenant)[:4]}"
    return f"{tenant}_{safe_name(run.report)}_{run.period.label.replace('..', '_to_')}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
