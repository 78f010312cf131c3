import csv
import io
import json
import os
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from evalledger.engine import InputError, read_spend
from evalledger.engine.paying import appender
from evalledger.engine.paying.appender import Appender
from evalledger.engine.queries.listing import list_experiments
from evalledger.journal import chain
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import (
    AttemptAbandoned,
    AttemptStarted,
    JournalCreated,
    Purpose,
    Reconciled,
    RevisionFrozen,
    RunStarted,
)
from evalledger.journal.store import Writer
from support.project import cli, money

DOLLAR = 10**12
ENDPOINTS = {
    provider: FrozenEndpoint(provider, provider, "openai-chat", "gpt", "")
    for provider in ("openai", "simulated")
}
OPENING = RevisionFrozen(1, "", None, ENDPOINTS, {}), RunStarted(1, 1)
FIRST_ATTEMPT = 4


def held(dollars, endpoint="openai"):
    hold = None if dollars is None else dollars * DOLLAR
    return AttemptStarted("call", Purpose("arm"), endpoint, hold, 0, "")


def settled(attempt, dollars):
    return Reconciled(attempt, dollars * DOLLAR, "bill.csv:2")


def append(folder, *events):
    with Appender(folder) as journal:
        journal.commit(*events)


def figures(spend):
    return spend.settled_usd, spend.unknown_usd, spend.held_usd


def held_by(spend, dimension="experiment"):
    return {getattr(group, dimension): group.held_usd for group in spend.groups}


def test_the_folders_ledger_is_the_servers_bill_whatever_was_copied(project, server):
    project.setup().run()
    shutil.copytree(project.journal, project.folder / "older")
    project.cases(4)
    project.run()
    project.cases(5)
    project.run("--journal", project.folder / "older")
    project.run("--journal", project.folder / ".independent")
    project.run("--simulate")
    cli("export", project.file, "--output", project.folder / "saved.jsonl")
    cli("import", project.folder / "saved.jsonl", project.folder / "imported")

    spend = json.loads(cli("spend", project.folder, "--json").stdout)
    assert money(spend) == [server.bill(), 0, 0]
    assert spend["attempts"]["total"] == len(server.requests) == 22
    assert [
        (
            os.path.basename(copy["journal"]),
            copy["of"],
            copy["shared_attempts"],
            copy["own_attempts"],
        )
        for copy in spend["copies"]
    ] == [("imported", str(project.journal), 8, 0), ("older", str(project.journal), 6, 4)]
    assert [group["experiment"] for group in spend["groups"]] == [
        "exp",
        "exp (.independent)",
        "exp (older)",
    ]
    assert [each["experiment"] for each in spend["simulated_total"]["groups"]] == ["exp.simulated"]

    listing = json.loads(cli("list", project.folder, "--json").stdout)
    assert listing["total"].items() <= spend.items()
    assert listing["simulated_total"].items() <= spend["simulated_total"].items()
    for command in ("spend", "list"):
        assert "and 4 of its own added" in " ".join(cli(command, project.folder).stdout.split())


@pytest.mark.parametrize("better", ["a", "b"])
def test_an_attempt_counts_as_the_copy_that_knows_most_has_it(tmp_path, write_journal, better):
    shutil.copytree(write_journal("a", *OPENING, held(10), held(200)), tmp_path / "b")
    shutil.copytree(tmp_path / "a", tmp_path / "prefix")
    worse = "a" if better == "b" else "b"
    append(tmp_path / better, settled(FIRST_ATTEMPT, 3), held(1000))
    abandoned = [AttemptAbandoned(FIRST_ATTEMPT), AttemptAbandoned(FIRST_ATTEMPT + 1)]
    append(tmp_path / worse, *abandoned, held(1000))
    assert figures(read_spend(tmp_path)) == (3, 200, 2000)
    assert figures(list_experiments(tmp_path).total) == (3, 200, 2000)


def test_copied_projects_keep_their_own_spend_and_neither_is_called_the_original(
    tmp_path, write_journal
):
    support = write_journal("support/.evalledger/qa", *OPENING, held(1))
    shutil.copytree(tmp_path / "support", tmp_path / "billing")
    append(support, held(20))
    append(tmp_path / "billing/.evalledger/qa", held(300))
    shutil.copytree(support, tmp_path / "backup")
    assert held_by(read_spend(tmp_path)) == {
        "billing/qa or support/qa": 1,
        "support/qa": 20,
        "billing/qa": 300,
    }
    assert "is a copy of" not in " ".join(cli("spend", tmp_path).stdout.split())


def test_an_export_is_to_be_imported_and_not_run(tmp_path, write_journal):
    export = tmp_path / "saved.jsonl"
    cli("export", write_journal("qa", *OPENING), "--output", export)
    assert f"evalledger import {export} FOLDER" in cli("spend", export, code=2).stderr


def test_links_are_followed_once_and_never_upwards(tmp_path, write_journal):
    inside = write_journal("team/z", *OPENING, held(1))
    outside = write_journal("disk/far", *OPENING, held(20))
    write_journal("neighbour", *OPENING, held(300))
    team = tmp_path / "team"
    links = {"alias": inside, "far": outside, "again": outside, "loop": team, "up": tmp_path}
    for name, target in (links | {"itself": "itself", "broken": "nowhere"}).items():
        (team / name).symlink_to(target)
    spend = read_spend(team)
    assert (held_by(spend), spend.copies, spend.unreadable) == ({"far": 20, "z": 1}, [], [])
    assert spend.journals[1].journal == str(inside)


def test_experiments_of_one_name_are_told_apart_and_so_are_files_in_one_journal(
    tmp_path, write_journal
):
    write_journal("a/.evalledger/qa", *OPENING, held(1))
    write_journal("b/.evalledger/qa", *OPENING, held(20), RunStarted(2, 1, experiment="x"), held(5))
    write_journal("b/qa", *OPENING, held(300))
    assert held_by(read_spend(tmp_path)) == {"a/qa": 1, "b/qa": 20, "qa (b/qa)": 300, "x": 5}


@pytest.fixture
def dated(write_journal, monkeypatch):
    """Attempts at the edges of February. The first is settled only in March."""
    folder = write_journal("dated", *OPENING)
    for time, event in [
        ("2028-01-31T23:59:59.999", held(1)),
        ("2028-02-01T00:00:00", held(20)),
        ("2028-02-29T23:59:59.999", held(300)),
        ("2028-03-01T00:00:00", held(4000)),
        ("2028-03-02T00:00:00", settled(FIRST_ATTEMPT, 1)),
    ]:
        at = round(datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp() * 1000)
        monkeypatch.setattr(appender, "now_ms", lambda at=at: at)
        append(folder, event)
    return folder


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("2028-02", "2028-02", (0, 0, 320)),
        (None, "2028-01-31", (1, 0, 0)),
        ("2028-02-29", None, (0, 0, 4300)),
        (date(2028, 3, 1), date(2028, 3, 1), (0, 0, 4000)),
        ("2029-01", None, (0, 0, 0)),
    ],
)
def test_dates_are_inclusive_and_go_by_an_attempts_start(dated, since, until, expected):
    for target in (dated, dated.parent):
        assert figures(read_spend(target, since=since, until=until)) == expected


def test_days_and_months_agree_with_the_dates(dated):
    for dimension, groups in (("day", 4), ("month", 3)):
        spend = read_spend(dated.parent, by=[dimension])
        assert len(spend.groups) == groups
        for group in spend.groups:
            when = getattr(group, dimension)
            assert figures(group) == figures(read_spend(dated, since=when, until=when))
    assert "from 2028-02-01 through 2028-02-29, UTC" in (
        cli("spend", dated, "--since", "2028-02", "--until", "2028-02").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"since": "2026-02-30"}, "--since: .* not a day or a month"),
        ({"until": "2026-13"}, "--until: .* not a day or a month"),
        ({"until": "03/04/2026"}, "Write it as 2026-03-31"),
        ({"since": "2026-03", "until": "2026-02"}, "is after"),
        ({"at": 3}, "use --until"),
        ({"by": ["months"]}, 'Did you mean "month"'),
        ({}, "has no journal"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        read_spend(tmp_path, **arguments)


def test_simulated_money_is_in_no_real_figure_or_column(tmp_path, write_journal):
    write_journal("mixed", *OPENING, held(1), held(20, "simulated"), held(None))
    spend = read_spend(tmp_path)
    assert (held_by(spend), held_by(spend.simulated_total)) == ({"mixed": 1}, {"mixed": 20})
    assert spend.attempts.unpriced == 1 and not spend.simulated
    rows = csv.DictReader(io.StringIO(cli("spend", tmp_path, "--csv").stdout))
    assert [
        (row["simulated"], Decimal(row["held_usd"]), Decimal(row["simulated_held_usd"]))
        for row in rows
    ] == [("false", 1, 0), ("true", 0, 20)]
    real, simulated = cli("spend", tmp_path).stdout.split("[SIMULATED]")
    assert "$20" not in real and "1 attempts unpriced" in real and "$20" in simulated


def test_unmetered_code_is_named_for_the_period_in_which_it_ran(project):
    project.write("app.py", "def answer(case): return '42'")
    project.setup(arms={"app": {"python": "app:answer"}}, graders={"g": {"regex": "42"}}).run()
    assert read_spend(project.folder).journals[0].unmetered == ["app"]
    assert 'the cost of "app" was not' in cli("spend", project.folder, "--csv").stderr
    for target in (project.folder, project.file):
        assert read_spend(target, since="2020-01").unmetered == ["app"]
        assert read_spend(target, until="2020-01").unmetered == []


@pytest.mark.parametrize("flags", [[], ["--json"], ["--csv"]])
def test_what_cannot_be_read_is_named_and_the_rest_counted(
    tmp_path, write_journal, monkeypatch, flags
):
    sound = write_journal("sound", *OPENING, held(17))
    os.truncate(shutil.copytree(sound, tmp_path / "truncated") / "data.mdb", 9000)
    (write_journal("garbled", *OPENING) / "data.mdb").write_bytes(b"garbage")
    _, line = chain.seal(chain.GENESIS.decode(), 1, 0, JournalCreated(99, "id", "newer"))
    Writer(tmp_path / "newer", [line]).close()
    (tmp_path / ".evalledger").symlink_to("unmounted")
    write_journal("private/exp", *OPENING, held(300))
    scandir = os.scandir

    def as_another_user(path):  # The tests may run as root, whom no mode keeps out.
        if path == tmp_path / "private":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", as_another_user)
    result = cli("spend", tmp_path, *flags, code=5)
    assert "17.00" in result.stdout
    unreadable = read_spend(tmp_path).unreadable
    assert unreadable == list_experiments(tmp_path).unreadable and len(unreadable) == 5
    for name in ("truncated", "garbled", "newer", ".evalledger", "private"):
        assert f"{tmp_path / name}: " in result.stderr


def test_a_journal_in_use_is_read(tmp_path, write_journal):
    with Appender(write_journal("live", *OPENING)) as running:
        running.commit(held(7))
        assert read_spend(tmp_path).held_usd == 7


def test_a_shared_budgets_journal_is_not_counted_again(project, server):
    project.write("team.yaml", "budget: {usd: 5}")
    project.setup(limits={"shared": "team.yaml"}).run()
    spend = read_spend(project.folder)
    assert [each.journal for each in spend.journals] == [str(project.journal)]
    assert spend.settled_usd == server.bill() and spend.unreadable == []
