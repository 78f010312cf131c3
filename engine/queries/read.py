"""Reading an experiment's journal. Nothing here needs the experiment file, and it works mid-run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...projections.folds.without_rows import has_only_programs
from ..checkpoints import views
from ..checkpoints.folding import read_state
from .against import Other, compared_with
from .locations import StrPath
from .snapshots import Snapshot as Snapshot
from .snapshots import snapshot as snapshot

if TYPE_CHECKING:
    from ...projections.views.report import Report
    from ...projections.views.standing import Standing
    from ...projections.views.status import Status
    from .ownership import Shown


def read_report(
    target: StrPath,
    *,
    at: int | None = None,
    against: StrPath | None = None,
    journal: StrPath | None = None,
    by: str | Sequence[str] = (),
    pass_at: Sequence[int] = (),
) -> "Report":
    """The report of an experiment file or a journal folder, as of event `at`.

    `against` is a path, or one of the texts "previous", "revision:N" and "round:NAME".
    `by` and `pass_at` take the place of those keys of the file's `report`.
    """
    with snapshot(target, journal, at) as seen, compared_with(seen, against) as other:
        return report_of(seen, other, [by] if isinstance(by, str) else by, pass_at)


def report_of(
    seen: Snapshot,
    other: Other | None = None,
    by: Sequence[str] = (),
    pass_at: Sequence[int] = (),
) -> "Report":
    # These are slow to load, and `spend` does without them.
    from ...projections.folds.texts import Texts
    from ...projections.views.report import report
    from ..experiment.rules.report import rule_with_flags
    from .unapplied_labels import lacks_labels, withhold_the_decision

    rule = None
    if by or pass_at:
        texts = Texts(seen.state, seen.journal.record)
        rule = rule_with_flags(seen.state.revisions.design, texts, by, pass_at)
    compared = (other.earlier or other.seen.state) if other else None
    found = None if other or rule else views.usual_report(seen.journal, seen.state)
    found = found or report(seen.state, seen.journal.record, seen.running, compared, rule=rule)
    if other and not other.earlier:
        found.warnings[:0] = _shown(other.seen).warnings
    if lacks_labels(seen.state.revisions.design, seen.asked):
        withhold_the_decision(found)
    shown = _shown(seen)
    found.name = shown.name
    found.warnings[:0] = shown.warnings
    return found


def status_of(seen: Snapshot, latest: int | None = None) -> "Status":
    """The snapshot needs no rows. They are read if no checkpoint has what they add up to."""
    from ...projections.views.status import status_given

    shown = _shown(seen)
    found = status_given(_standing(seen, latest), seen.state, seen.running, latest)
    return replace(found, name=shown.name, warnings=shown.warnings)


def _standing(seen: Snapshot, latest: int | None) -> "Standing":
    from ...projections.views.standing import standing_of
    from ..checkpoints.windows import standing_from

    state = seen.state
    if has_only_programs(state):
        return standing_of(state, latest)
    saved = views.saved_standing(seen.journal, state)
    if saved and saved.has_rows_for(latest):
        return saved
    # Reading the rows would fold up to a third of the journal too.
    most_to_fold = state.position // 3
    if followed := standing_from(seen.journal, seen.window, state, latest, most_to_fold):
        if not seen.running:
            # To look as far back as the earlier rows, a journal at rest is first checked whole.
            views.save_standing(seen.journal, state, followed)
        return followed
    if not state.has_all_rows:
        state = read_state(seen.journal, state.position, may_save=True)
    standing = standing_of(state, latest)
    views.save_standing(seen.journal, state, standing)
    return standing


def _shown(seen: Snapshot) -> "Shown":
    from .ownership import shown_by

    return shown_by(seen.state, seen.journal.folder, seen.asked)
