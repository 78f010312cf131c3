import subprocess
import sys

import pytest

from evalledger.journal import chain, events
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.limits import Limit
from evalledger.journal.store import Writer
from evalledger.journal.usage import Usage
from support.project import cli


def test_a_query_of_something_that_was_never_run_says_what_to_do(project):
    assert "evalledger run" in cli("spend", project.setup().file, code=2).stderr
    assert "no such file" in cli("report", project.folder / "gone.yaml", code=2).stderr


CENT = 10**10


@pytest.fixture
def program_journal(tmp_path):
    """Calls that belong to no experiment: attempt j-5 is settled, j-7 unknown and j-9 open."""
    endpoint = FrozenEndpoint("gpt", "openai", "openai-chat", "gpt", "identity")

    def started(call):
        return events.AttemptStarted(call, events.Purpose("program"), "e", 5 * CENT, 100, "{}")

    settled = events.AttemptCompleted(
        attempt=5,
        outcome="settled",
        ms=7,
        exchange=events.Exchange(200, body="{}"),
        cost=2 * CENT,
        usage=Usage(input=10, output=5),
        reply=events.Reply("hi"),
    )
    written = [
        events.JournalCreated(events.FORMAT, "j", "app"),
        events.RevisionFrozen(1, "digest", None, {"e": endpoint}, {}),
        events.LimitsChanged((Limit("", "usd", 100 * CENT),)),
        events.RunStarted(1, 1),
        started("first"),
        settled,
        started("second"),
        events.AttemptAbandoned(7),
        started("third"),
        events.RunFinished(),
    ]
    head, lines = chain.GENESIS.decode(), []
    for position, event in enumerate(written, 1):
        record, line = chain.seal(head, position, 0, event)
        head = record.hash
        lines.append(line)
    Writer(tmp_path / "app", lines).close()
    return tmp_path / "app"


SPENT = "$0.02 settled, $0.05 unknown, $0.05 held"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["log"], "revision_frozen revision 1\n"),
        (["log"], "attempt_completed j-5 program gpt settled $0.02 7 ms"),
        (["show", "j-5"], " program\n"),
        (["show", "j-9"], "up to $0.05"),
        (["status"], SPENT),
        (["spend"], SPENT),
        (["spend", "--by", "role,arm,grader,case"], "program  -    -       -  "),
        (["spend", "--by", "role,case", "--csv"], "program,,0.02,0.05,0.05"),
        (["report"], SPENT),
        (["report", "--markdown", "-"], "## app: complete"),
        (["report", "--junit", "-"], SPENT),
        (["report", "--csv", "-"], "case,repeat,arm"),
        (["report", "--html", "-"], SPENT),
    ],
)
def test_calls_that_belong_to_no_experiment_can_be_queried(program_journal, arguments, expected):
    command, *rest = arguments
    shown = cli(command, program_journal, *rest).stdout
    assert expected in shown
    assert "None" not in shown


def test_the_log_takes_the_last_events_of_those_that_match(program_journal):
    def positions(*flags):
        lines = cli("log", program_journal, *flags).stdout.splitlines()
        return [int(line.split()[0]) for line in lines]

    assert positions("--type", "attempt_started", "--last", 2) == [7, 9]
    assert positions("--since", 9) == [9, 10]
    assert positions("--attempt", "j-5", "--attempt", "j-7", "--since", 6) == [6, 7, 8]
    assert positions("--attempt", "j-5", "--type", "attempt_completed") == [6]


def test_help_and_json_do_not_load_rich(program_journal):
    script = """
import sys
from evalledger.cli import main
journal = sys.argv[1]
main(["--help"], standalone_mode=False)
for query in (["list"], ["spend"], ["status"], ["report"], ["log"], ["show", "j-5"]):
    main([query[0], journal, *query[1:], "--json"], standalone_mode=False)
print("rich" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, program_journal], text=True)
    assert printed.splitlines()[-1] == "False"
