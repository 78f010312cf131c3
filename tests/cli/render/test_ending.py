from types import SimpleNamespace

import pytest

from evalledger.cli.render.ending import NextCommands, ending
from evalledger.journal import Usd
from evalledger.journal.events import RunPaused
from evalledger.projections import spend

COMMANDS = NextCommands(
    report="REPORT", resume="RESUME", resume_with_same_limit="SAME", show="SHOW"
)
COST = "This run settled $2.00. In all: $0.00 settled."


def lines(pause=None, has_errors=False):
    report = SimpleNamespace(spend=spend([]), has_errors=has_errors, gates=[], early_stopping=None)
    return ending(report, pause, Usd(2), COMMANDS).splitlines()


def test_a_finished_run_offers_the_report_and_a_retry_only_if_calls_failed():
    assert lines() == ["", f"Finished. {COST}", "Next:", "  REPORT"]
    assert lines(has_errors=True)[2:4] == ["Failed calls are tried again by", "  RESUME"]


@pytest.mark.parametrize(
    ("code", "advice", "command"),
    [
        ("limits.usd", "To go on, give a higher limit:", "RESUME --limit-usd X"),
        ("limits.calls", "To go on, raise limits.calls, then:", "SAME"),
        ("limits.per_run.usd", "To go on:", "SAME"),
        ("account", "Put that right, then:", "SAME"),
        ("pilot", "To go on:", "SAME"),
    ],
)
def test_a_paused_run_says_why_and_how_to_go_on(code, advice, command):
    assert lines(RunPaused(code, "why.")) == ["", "Paused: why.", COST, advice, f"  {command}"]
