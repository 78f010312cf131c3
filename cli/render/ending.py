"""The last words of a run: what happened, what it cost, and what to type next."""

from msgspec import Struct

from ...engine.queries.shell import command_line
from ...journal.events import RunPaused
from ...journal.limits import SHARED
from ...journal.money import Usd, dollars
from ...projections.folds.batches import CANCELLED
from ...projections.folds.tries import WAITING
from ...projections.views.against_earlier import about_missing_grades
from ...projections.views.report import Report
from ...projections.views.since_edit import SinceEdit
from . import words
from .since_edit import case_to_read, change_lines, in_order

_NEEDS_PUTTING_RIGHT = ("account", "config", "provider", "ungradable")
"""The codes of pauses that would only happen again if the run were simply resumed."""


class NextCommands(Struct, frozen=True, kw_only=True):
    """What the user might type next, quoted for a shell."""

    report: str
    resume: str
    """Without any --limit-usd."""
    resume_with_same_limit: str
    show: str
    """Without the case."""
    against: str = ""
    """The flag that names the results before the edit, if there was one."""


def ending(
    report: Report,
    pause: RunPaused | None,
    settled_in_run: Usd,
    commands: NextCommands,
    since: SinceEdit | None = None,
) -> str:
    cost = f"In all: {words.spent(report.spend)}."
    nothing_was_seen = report.spend.unmetered and not settled_in_run
    if report.spend.settled_usd is not None and not nothing_was_seen:
        cost = f"This run settled {dollars(settled_in_run)}. {cost}"

    if pause is None:
        lines = [f"Finished. {cost}"]
        if report.has_errors:
            lines += ["Failed calls are tried again by", f"  {commands.resume}"]
        if report.early_stopping:
            lines += [
                "It stopped early. To do the rest:",
                f"  {commands.resume_with_same_limit} --in-full",
            ]
        lines += _about_a_missed_bar(report, commands)
        lines += _about_the_edit(report, since, commands)
        lines += ["Next:", f"  {commands.report} {commands.against}".rstrip()]
    else:
        advice, command = _way_on(pause.code, commands)
        lines = [f"Paused: {pause.reason.removesuffix('.')}.", cost]
        if since and any(row.pairs for row in since.comparisons):
            lines += _about_the_edit(report, since, commands)
        lines += [advice, f"  {command}"]
    return "\n" + "\n".join(lines)


def _about_the_edit(report: Report, since: SinceEdit | None, commands: NextCommands) -> list[str]:
    if since is None:
        return []
    rows = in_order(since, report.main_grader)
    lines = change_lines(since, rows)
    if missing := since.missing:
        lines.append(about_missing_grades(missing, since.other))
        if missing.usable_revision:
            command = f"{commands.report} --against revision:{missing.usable_revision}"
            lines += ["To compare with the last results that have them:", f"  {command}"]
    case = case_to_read(since, rows)
    if case is None:
        return lines
    if case.startswith("-"):
        command = f"{commands.show} {commands.against} {command_line(['--', case])}"
    else:
        command = f"{commands.show} {command_line([case])} {commands.against}"
    return [*lines, "To read a case that regressed, before and after:", f"  {command}"]


def _about_a_missed_bar(report: Report, commands: NextCommands) -> list[str]:
    for gate in report.gates:
        if gate.decision == "fail" and gate.failed:
            case = gate.failed[0]
            arguments = ["--", case] if case.startswith("-") else [case]
            return [
                f'"{gate.arm}" missed the bar. To read a case that fell short:',
                f"  {commands.show} {command_line(arguments)}",
            ]
    return []


def _way_on(pause_code: str, commands: NextCommands) -> tuple[str, str]:
    """Advice, and the command that follows it."""
    if pause_code == "limits.usd":
        return "To go on, give a higher limit:", f"{commands.resume} --limit-usd X"
    if pause_code == SHARED.name:
        advice = "Once the budget has room:"
    # A limit for each run starts afresh with the next, so it need not be raised.
    elif pause_code.startswith("limits.") and "per_run" not in pause_code:
        advice = f"To go on, raise {pause_code}, then:"
    elif pause_code == WAITING:
        advice = "A batch can take up to a day. To collect what is ready and go on:"
    elif pause_code == CANCELLED:
        advice = "To send its other calls again:"
    elif pause_code in _NEEDS_PUTTING_RIGHT:
        advice = "Put that right, then:"
    else:
        advice = "To go on:"
    return advice, commands.resume_with_same_limit
