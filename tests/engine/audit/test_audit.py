import csv
import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import msgspec
import pytest

from evalledger.engine.paying import retries
from evalledger.journal import Journal, chain
from evalledger.journal.store import Writer
from support.project import cli
from support.server import DROP, error, usual


@pytest.fixture
def history(project, server, monkeypatch):
    """Two revisions, with one void retry and one lost reply."""
    monkeypatch.setattr(retries, "_FIRST_BACKOFF", 0.005)
    server.handler = lambda request: {1: error(500), 2: DROP}.get(request.number) or usual(request)
    project.setup(2, concurrency=1, limits={"usd": 1}).run()
    project.edit(arms={"a": {"model": "m", "prompt": "Edited {{ question }}"}}).run()
    return project


@pytest.mark.parametrize(
    "by", ["role,model", "arm", "grader", "case", "run", "revision", "outcome", "day", "retry"]
)
def test_every_grouping_adds_up_to_the_total_in_json_and_csv(history, by):
    spend = history.json("spend", "--by", by)
    rows = list(csv.DictReader(io.StringIO(history.text("spend", "--by", by, "--csv"))))
    assert spend["settled_usd"] == "0.0016" and set(by.split(",")) <= set(rows[0]) & set(
        spend["groups"][0]
    )
    for key in ("settled_usd", "unknown_usd"):
        assert [sum(Decimal(row[key]) for row in each) for each in (rows, spend["groups"])] == [
            Decimal(spend[key])
        ] * 2


def test_superseded_spend_and_retries_stay_visible_and_can_be_read_as_of_an_event(history):
    first = history.json("spend", "--by", "revision")["groups"][0]
    assert (first["settled_usd"], first["attempts"]["retries"]) == ("0.0008", 2)
    at = history.events("--type", "run_finished")[0]["position"]
    assert history.json("spend", "--at", at)["attempts"] == first["attempts"]
    assert history.json("report", "--at", at - 1)["state"] == "running"
    assert "no event 9999" in cli("spend", history.file, "--at", 9999, code=2).stderr


def test_an_attempt_from_the_log_can_be_shown_in_full(history, server):
    event = history.events("--outcome", "void", "--case", "c0", "--last", 1)[0]
    shown = history.json("show", event["attempt"])
    assert (shown["request"], shown["completion"]["exchange"]["status"]) == (
        server.requests[0].raw,
        500,
    )
    assert "it went wrong" in history.text("show", event["attempt"])


def test_list_totals_real_spend_apart_from_simulated(history):
    history.run("--journal", history.folder / "deeper" / "other")
    history.run("--simulate")
    listing = json.loads(cli("list", history.folder, "--json").stdout)
    assert (len(listing["experiments"]), listing["total"]["settled_usd"]) == (3, "0.0024")


def test_verify_accepts_an_earlier_head_and_refuses_a_strange_one(history):
    head = history.json("verify")["head"]
    history.run()
    assert history.json("verify", "--head", head)["given_head_at"]
    assert not history.json("verify", "--head", head[::-1], code=5)["ok"]


@pytest.mark.parametrize(
    ("true", "forged", "problem"),
    [
        (b'"cost":200000000', b'"cost":100000000', "its cost does not follow"),
        (b'"value":1000000000000', b'"value":500000000', "did not fit limits.usd"),
        (b'"score":1.0', b'"score":0.0', "a verdict does not follow"),
    ],
)
def test_verify_sees_through_a_forgery_whose_chain_is_sound(history, true, forged, problem):
    head, lines = chain.GENESIS.decode(), []
    with Journal(history.journal) as journal:
        for record in journal.records():
            event = msgspec.Raw(msgspec.json.encode(record.event).replace(true, forged))
            sealed, line = chain.seal(head, record.position, record.at, event)
            head, lines = sealed.hash, [*lines, line]
    Writer(history.folder / "forged", lines).close()
    assert problem in cli("verify", history.folder / "forged", code=5).stdout


def test_reconcile_matches_by_id_lists_differences_and_settles_unknown_attempts(history, server):
    rows = [f"req-{n};;{'0,0009' if n == 4 else '0,0002'}" for n in (3, 4, 5, 6, 7, 8, 9, 99)]
    lost = f"req-2;{server.requests[1].headers['x-client-request-id']};0,0002"
    export = history.write(
        "usage.csv",
        "\n".join(["Usage report", "Request ID;Client request id;Cost (USD)", *rows, lost]),
    )
    found = history.json("reconcile", export)
    listed = [
        [line["request_id"] for line in found[key]]
        for key in ("differs", "only_ledger", "only_provider", "unknown")
    ]
    assert (found["agrees"], found["matched"], listed) == (
        False,
        6,
        [["req-4"], ["req-10"], ["req-99"], ["req-2"]],
    )
    assert history.json("spend")["attempts"]["unknown"] == 1 and "req-99" in history.text(
        "reconcile", export
    )
    assert [history.json("reconcile", export, "--settle")["settled"] for _ in range(2)] == [1, 0]
    spend = history.json("spend")
    assert (Decimal(spend["settled_usd"]), spend["unknown_usd"]) == (
        server.bill(),
        "0.00",
    ) and history.json("verify")["ok"]


def test_reconcile_compares_totals_by_model_and_day_where_there_are_no_ids(project):
    project.setup().run()
    day = project.json("spend", "--by", "day")["groups"][0]["day"]
    stamp = int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())
    export = project.write(
        "usage.csv", f"date,model,amount\n{day},arm,$0.0006\n{stamp},judge,0.0009\nTotal,,0.0015\n"
    )
    totals = project.json("reconcile", export)["totals"]
    assert [(total["model"], total["day"], total["agrees"]) for total in totals] == [
        ("arm", day, True),
        ("judge", day, False),
    ]
    project.write("usage.csv", "date,model,amount\n01/02/2026,arm,1\n")
    assert "usage.csv:2: the date" in cli("reconcile", project.file, export, code=2).stderr


@pytest.mark.parametrize(("cost", "settled"), [("0.00", "0.0018"), ("0.01", "0.0116")])
def test_tokens_settle_an_attempt_where_the_exports_cost_is_only_their_rounding(
    history, server, cost, settled
):
    attempt = server.requests[1].headers["x-client-request-id"]
    export = history.write(
        "usage.csv", f"client_request_id,input_tokens,output_tokens,cost\n{attempt},100,20,{cost}"
    )
    history.json("reconcile", export, "--settle")
    assert history.json("spend")["settled_usd"] == settled
