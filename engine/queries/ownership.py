"""Whose results a journal shows.

Several experiment files can be run in one journal, which then shows the last. Each run records its
file, so we can tell when that is not the file that was asked for. A file that was renamed is still
the same experiment, and is told from another by its old name having gone.

The first release recorded only the name of the file that made the journal. For its runs, the files
at hand are compared with the settings that the journal holds.
"""

import os
from pathlib import Path
from typing import Any

import msgspec

from ...journal.calibration import Calibration
from ...journal.design import Design
from ...journal.events import REDACTED
from ...projections.folds.runs import Run
from ...projections.folds.state import State
from ...projections.formatting import Notice
from ..errors import InputError
from ..files.jsontext import as_dict, as_list, as_str, dump, parse
from .experiment_files import experiments_in, file_named, shown
from .folders import journal_for

OTHER_EXPERIMENT = "other_experiment"
"""The code of the warning that a query shows another file's results."""
_COMPARED_SECTIONS = ("cases", "models", "arms", "graders", "panel")
_MOST_FILES_COMPARED = 30


class Shown(msgspec.Struct, frozen=True):
    """The experiment that a query shows."""

    name: str
    warnings: list[Notice] = []


class _Runner(msgspec.Struct, frozen=True):
    """The experiment that made a run."""

    name: str
    is_other: bool
    """It is not the file that was asked for."""
    file: Path | None = None
    is_named: bool = True
    """If not, the name is only that of the journal's first experiment."""


def shown_by(state: State, journal: Path, asked: Path | None) -> Shown:
    """`asked` is the experiment file that the user named, if they did not name the journal."""
    runs = _shown_runs(state)
    if asked is None or not runs:
        return Shown(state.revisions.name)
    runners = {kind: _runner_of(run, state, journal, asked) for kind, run in runs.items()}
    warnings: list[Notice] = []
    for kind, runner in runners.items():
        if runner.is_other:
            message = (
                f"This shows the {kind} of {_described(runner)}, which ran last in the journal "
                f"{shown(journal)}, and not of {asked.name}. Run {asked.name} there to see its "
                "own: saved calls are not bought again."
            )
            warnings.append(Notice(OTHER_EXPERIMENT, message))
    return Shown(next(iter(runners.values())).name, warnings)


def sharing_notices(
    state: State, journal: Path, file: Path, design: Design | Calibration
) -> list[Notice]:
    """For the plan of a file that is about to run in the journal."""
    if not state.runs.all:
        return []
    last = state.runs.all[-1]
    if last.revision in state.runs.program_revisions:
        message = (
            f"The journal {shown(journal)} was last used by `evalledger meter`. What its program "
            f"spent counts against the limits of {file.name}. To keep them apart, give each its "
            "own --journal."
        )
        return [Notice("shared_journal", message)]
    runner = _runner_of(last, state, journal, file)
    was_renamed = runner.file is None and state.revisions.numbered(last.revision).design == design
    if was_renamed or not runner.is_other:
        return []
    message = (
        f"The journal {shown(journal)} was last run by {_described(runner)}. What that spent "
        f"counts against the limits of {file.name}, and a report shows only whichever ran last. "
        "To keep them apart, give each its own --journal."
    )
    return [Notice("shared_journal", message)]


def _shown_runs(state: State) -> dict[str, Run]:
    """The last run of the experiment, and then the last of the calibration."""
    runs: dict[str, Run] = {}
    revisions = state.revisions
    shown_revisions = {
        "results": revisions.design_revision,
        "calibration": revisions.calibration_revision,
    }
    for kind, revision in shown_revisions.items():
        for run in state.runs.all:
            if run.revision == revision:
                runs[kind] = run
    return runs


def _described(runner: _Runner) -> str:
    if runner.file:
        return shown(runner.file)
    return f'"{runner.name}"' if runner.is_named else "another file or version"


def _runner_of(run: Run, state: State, journal: Path, asked: Path) -> _Runner:
    if run.experiment is None:
        return _inferred_runner(run, state, journal, asked)
    recorded = Path(os.path.normpath(journal.resolve() / (run.file or "")))
    if os.path.isfile(recorded):
        is_asked = os.path.isfile(asked) and recorded.samefile(asked)
        return _Runner(run.experiment, is_other=not is_asked, file=recorded)
    return _runner_named(run.experiment, state, journal, asked)


def _runner_named(name: str, state: State, journal: Path, asked: Path) -> _Runner:
    if name == asked.stem:
        return _Runner(name, is_other=False)
    if file := file_named(asked.parent, name):
        return _Runner(name, is_other=True, file=file)
    # A renamed file's journal is moved to suit it, or is left under the old name.
    own = journal_for(asked).resolve()
    is_adopted = journal.resolve() in (own, own.with_name(name))
    ran_before = any(run.experiment == asked.stem for run in state.runs.all)
    return _Runner(name, is_other=ran_before or not is_adopted)


def _inferred_runner(run: Run, state: State, journal: Path, asked: Path) -> _Runner:
    first_name = state.revisions.name
    revisions = state.revisions.all
    if first_name == asked.stem and len(revisions) == 1:
        return _Runner(first_name, is_other=False)

    frozen = state.revisions.numbered(run.revision).settings
    settings = _settings_in(asked)
    if _is_frozen_as(settings, frozen):
        return _Runner(asked.stem, is_other=False)
    ran_earlier = any(_is_frozen_as(settings, revision.settings) for revision in revisions)
    is_in_own_journal = journal.resolve() == journal_for(asked).resolve()
    # In its own journal, a file that matches no revision has only been edited.
    may_be_shared = ran_earlier or (len(revisions) > 1 and not is_in_own_journal)
    if may_be_shared:
        for file in experiments_in(asked.parent)[:_MOST_FILES_COMPARED]:
            if _is_frozen_as(_settings_in(file), frozen):
                return _Runner(file.stem, is_other=True, file=file)
    if ran_earlier and not is_in_own_journal:
        return _Runner(first_name, is_other=True, is_named=False)
    return _runner_named(first_name, state, journal, asked)


def _settings_in(file: Path) -> dict[str, Any] | None:
    from ..experiment.load import load  # It is slow to load, and few queries come this far.

    try:
        return parse(dump(load(file).settings))
    except InputError:
        return None


def _is_frozen_as(settings: dict[str, Any] | None, frozen: dict[str, Any]) -> bool:
    if settings is None:
        return False
    return all(_alike(settings.get(key), frozen.get(key)) for key in _COMPARED_SECTIONS)


def _alike(given: Any, frozen: Any) -> bool:
    """A text that has lost a secret could have been anything."""
    members = as_dict(frozen)
    if members and members.keys() == as_dict(given).keys():
        return all(_alike(given[key], item) for key, item in members.items())
    items = as_list(frozen)
    if items and len(items) == len(as_list(given)):
        return all(map(_alike, given, items))
    return given == frozen or REDACTED in (as_str(frozen) or "")
