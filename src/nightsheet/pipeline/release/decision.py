"""Decides, in the commit that records a file, whether it is a draft, is held or is issued."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nightsheet.errors import NightsheetError, TransientError
from nightsheet.ledger import issued, transitions
from nightsheet.ledger.access import audit
from nightsheet.ledger.access.audit import Actor
from nightsheet.ledger.database import Transaction
from nightsheet.ledger.run import File, Progress, Purpose, Release, Run, State
from nightsheet.pipeline.execution.outcomes import SkippedError
from nightsheet.pipeline.naming import with_version
from nightsheet.pipeline.outbox.recipients import AddressBook, Destinations, send_also
from nightsheet.pipeline.release.versions import current_of, follow_issue, next_version, replace_held
from nightsheet.reports.mail import Wording


@dataclass(frozen=True)
class Built:
    """The files that an attempt has put in the store, and what it found out about them."""

    files: Sequence[File]
    rows: int
    notes: Sequence[str]
    partial: bool
    failed_checks: Sequence[str]
    needs_approval: bool
    compared_with: int | None = None
    """For a correction, the run of the issued file from which it differs."""
    mail: Wording = field(default_factory=dict)


def record_built(
    tx: Transaction, book: AddressBook, claimed: Run, of_period: Sequence[Run], progress: Progress, built: Built
) -> bool:
    """Returns False if the attempt no longer holds its run. Raises an error if the files are not wanted after all.

    `of_period` is what `lock_period` gave.
    """
    # The row as it is now, since another task may have added destinations.
    run = next((run for run in of_period if run.id == claimed.id), None)
    if run is None or (run.state, run.claims) != (State.RUNNING, claimed.claims):
        return False
    run.attempts, run.started_at = claimed.attempts, claimed.started_at
    others = [] if run.purpose == Purpose.DRAFT else [other for other in of_period if other is not run]
    _refuse_if_overtaken(tx, book, run, others, built)
    _refuse_rehearsal_of_held(run, others)

    failed_checks = [*built.failed_checks, *_holds_on_request(tx, run)]
    if run.purpose != Purpose.DRAFT and (failed_checks or built.needs_approval):
        release = Release.HELD
    else:
        release = Release.ISSUED if run.purpose.issues else Release.DRAFT
    version = next_version(others, built.partial) if release == Release.ISSUED else None
    details = {"rows": built.rows, "notes": built.notes, "partial": built.partial, "failed_checks": failed_checks}
    details |= {"release": release, "version": version, "mail": built.mail}
    transitions.succeed(tx, run, progress, with_version(built.files, version), details)

    run = replace(
        run, release=release, version=version, partial=built.partial, failed_checks=failed_checks, mail=built.mail
    )
    actor = Actor(f"task {run.task}" if run.task else run.asked_by or audit.NIGHTSHEET.name, None)
    if run.purpose.issues:
        run = replace_held(tx, run, others, actor)
    failed = [other.id for other in others if other.state == State.FAILED]
    if failed and run.purpose.issues and not run.partial:
        transitions.resolve(tx, failed)
    if release == Release.HELD:
        audit.record(tx, actor, "hold", [run], why=run.hold_reason)
    elif release == Release.ISSUED:
        follow_issue(tx, book, run, others, actor)
    return True


def _refuse_if_overtaken(tx: Transaction, book: AddressBook, run: Run, others: Sequence[Run], built: Built) -> None:
    if run.purpose == Purpose.PERIOD:
        earlier = [other for other in others if other.version and not other.partial and other.purpose.issues]
        if earlier:
            send_also(tx, book, others, Destinations.of(run))
            raise SkippedError(f"the period has already been issued, by run {earlier[-1].id}")
    elif run.purpose == Purpose.CORRECTION:
        current = current_of([other for other in others if not other.partial])
        if built.compared_with != (current.id if current else None):
            raise TransientError("the period's issued version changed while this one was being built")


def _refuse_rehearsal_of_held(run: Run, others: Sequence[Run]) -> None:
    """A new file takes over a held file's destinations, so one that was meant for a redirect would reach the tenant."""
    if run.task or not Destinations.of(run).are_all_redirected:
        return
    for other in others:
        if other.release == Release.HELD and other.deliver and not Destinations.of(other).are_all_redirected:
            raise NightsheetError(
                f"run {other.id} is held for the tenant's own recipients, and a redirected file cannot replace it; "
                "leave out --send to look at a draft, or remove the redirect"
            )


def _holds_on_request(tx: Transaction, run: Run) -> list[str]:
    """A tenant's request is held if it has data of a period whose file an operator is holding back or took back."""
    if run.purpose != Purpose.REQUEST:
        return []
    newest = issued.newest_overlapping(tx, run.tenant, run.report, run.period)
    same_period = [other for other in newest if other.period.key == run.period.key]
    for other in same_period or newest:
        if other.release in (Release.HELD, Release.WITHDRAWN):
            return [f"the tenant asked for data of {other.period.label}, whose file is {other.release}"]
    return []
