"""The last words of a run: what happened, what it cost, and what to type next."""

import shlex
from pathlib import Path

from ...engine.queries.locations import journal_for
from ...engine.runner.session import Flags, Session
from ...journal.money import dollars
from ...projections.views.report import Report
from . import words


def ending(report: Report, session: Session, file: Path, flags: Flags) -> str:
    journal, simulate = flags.get("journal"), flags.get("simulate", False)
    target = shlex.quote(str(journal_for(file, journal, simulate) if journal or simulate else file))
    this_run = (
        ""
        if report.spend.settled_usd is None
        else f"This run settled {dollars(session.progress.settled_in_run)}. "
    )
    cost = f"{this_run}In all: {words.spent(report.spend)}."
    pause = session.state.runs.all[-1].pause
    if pause is None:
        again = (
            f"\nFailed calls are tried again by\n  {_resume(file, flags)}"
            if report.has_errors
            else ""
        )
        return f"\nFinished. {cost}{again}\nNext:\n  evalledger report {target} --html report.html"
    command, limit = _resume(file, flags), flags.get("limit_usd")
    if pause.code == "limits.usd":
        advice, command = "To go on, give a higher limit:", f"{command} --limit-usd X"
    else:
        command += f" --limit-usd {shlex.quote(str(limit))}" if limit is not None else ""
        if pause.code.startswith("limits.") and "per_run" not in pause.code:
            advice = f"To go on, raise {pause.code}, then:"
        else:
            advice = (
                "Put that right, then:"
                if pause.code in ("account", "config", "provider")
                else "To go on:"
            )
    return f"\nPaused: {pause.reason.removesuffix('.')}.\n{cost}\n{advice}\n  {command}"


def _resume(file: Path, flags: Flags) -> str:
    parts = ["evalledger", "calibrate" if flags.get("calibrate") else "run", str(file)]
    if (split := flags.get("split", "validation")) != "validation":
        parts += ["--split", split]
    parts += [part for tag in flags.get("tags", ()) for part in ("--tag", tag)]
    if (journal := flags.get("journal")) is not None:
        parts += ["--journal", str(journal)]
    if flags.get("simulate"):
        parts.append("--simulate")
    if (address := flags.get("ray")) is not None:
        parts += filter(None, ["--ray", address])
    return shlex.join(parts)
