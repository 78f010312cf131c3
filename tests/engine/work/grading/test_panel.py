import json

import pytest

from support import DATA, codes, needs_data, rows_of, warning
from support.server import chat, error


def seated(project, server, seats, cases=10, **panel):
    """Each seat is a function from the prompt to a winner."""

    def handler(request):
        winner = seats[request.model](request.prompt)
        return chat(json.dumps({"winner": winner})) if winner else error(400)

    server.handler = handler
    return project.setup(
        [{"question": f"Q{n}", "old": "short", "new": "the longer one"} for n in range(cases)],
        models={name: server.model(name) for name in seats},
        arms={"old": {"column": "old"}, "new": {"column": "new", "family": "openai"}},
        graders=None,
        panel={"seats": list(seats), "criteria": "Better?", **panel},
    )


def longer(prompt):
    return "A" if prompt.index("the longer one") < prompt.index("short") else "B"


def shorter(prompt):
    return "B" if longer(prompt) == "A" else "A"


def test_a_seat_that_always_picks_the_first_answer_has_conflicts_and_no_wins(project, server):
    report = seated(project, server, {"first": lambda _: "A", "even": lambda _: "tie"}).run()
    first, even = report["panel"][0]["seats"]
    assert (first["wins"], first["ties"], first["order_conflicts"], first["prefers_first"]) == (
        0,
        10,
        10,
        1,
    )
    assert (even["ties"], even["order_conflicts"]) == (10, 0) and "order_bias" in codes(report)


@pytest.mark.parametrize(
    ("seats", "result"),
    [
        ([longer, longer, shorter], "wins"),
        ([longer, shorter], "ties"),
        ([longer, shorter, lambda _: "both_bad"], "ties"),
        ([lambda _: "both bad"], "both_bad"),
        ([shorter, lambda prompt: longer(prompt) == "A" and "A"], "losses"),
        ([lambda _: None], "ungraded"),
    ],
)
def test_a_strict_majority_of_the_seats_that_voted_decides(project, server, seats, result):
    panel = seated(project, server, {f"s{n}": seat for n, seat in enumerate(seats)}, 2).run(
        code=None
    )["panel"][0]
    assert panel[result] == 2


def test_a_seat_that_gave_no_votes_is_reported(project, server):
    report = seated(project, server, {"up": longer, "down": lambda _: None}, 2).run()
    assert (report["panel"][0]["short_of_votes"], report["panel"][0]["missing_votes"]) == (
        2,
        {"error": 4},
    )
    assert "2 of 2 were decided without" in warning(report, "missing_votes")


def test_the_panel_can_decide_and_a_seat_of_an_arms_family_can_be_left_out(project, server):
    report = (
        seated(project, server, {"gpt-4o": longer, "claude": shorter}).edit(decide={}).run(code=4)
    )
    assert (
        "gpt-4o" in warning(report, "same_family")
        and report["panel"][0]["seats"][0]["prefers_longer"] == 1
    )
    project.edit(panel=project.settings["panel"] | {"exclude_same_family": True})
    assert project.run(code=1)["comparisons"][0]["difference"] == -1 and len(server.requests) == 40


def test_a_saved_reading_is_not_bought_again_even_if_it_could_not_be_priced(project, server):
    seated(project, server, {"x": longer, "y": longer}, 2).edit(
        panel={"seats": ["x"], "criteria": "Better?"}
    )
    server.handler = lambda request: chat('{"winner": "tie"}', tokens=None)
    project.run()
    spend = project.edit(panel={"seats": ["y", "x"], "criteria": "Better?"}).run()["spend"]
    assert [(g["role"], g["model"], g["attempts"]["unknown"]) for g in spend["groups"]] == [
        ("panel", "x", 4),
        ("panel", "y", 4),
    ]


@needs_data
def test_llmbar_replays_to_its_published_counts(project, server):
    rows = {row["id"]: row for row in rows_of("llmbar/natural.jsonl")}
    expected = json.loads((DATA / "llmbar/expected.json").read_text())["natural"]

    def replay(request):
        name, _, first = request.prompt.partition("\n")
        order = "original" if first.startswith(rows[name]["output_1"] + "\n---\n") else "swapped"
        return chat(rows[name]["judges"][request.model][order]["raw"])

    server.handler = replay
    # With the gold answer as the arm, a win is a judge that was right in both orders.
    cases = [
        {"id": r["id"], "gold": r[f"output_{r['gold']}"], "other": r[f"output_{3 - r['gold']}"]}
        for r in rows.values()
    ]
    parse = {"A": r"Output \(a\)", "B": r"Output \(b\)"}
    report = project.setup(
        cases,
        models={name: server.model(name) for name in expected["judges"]},
        arms={"other": {"column": "other"}, "gold": {"column": "gold"}},
        graders=None,
        panel={
            "seats": list(expected["judges"]),
            "prompt": "{{ id }}\n{{ a }}\n---\n{{ b }}",
            "parse": parse,
        },
    ).run()
    for seat in report["panel"][0]["seats"]:
        theirs = expected["judges"][seat["model"]]["recomputed"]
        assert (seat["wins"], seat["picked_first"]) == (
            theirs["correct_both"],
            theirs["picked_first_shown"],
        )
        assert seat["order_conflicts"] == round(100 - 100 * theirs["positional_agreement"])
        assert seat["ungraded"] == theirs["null_in_both_orders"]
        assert (
            2 * seat["wins"] + seat["order_conflicts"]
            == theirs["correct_original"] + theirs["correct_swapped"]
        )
    assert (report["agreement"][0]["items"], report["agreement"][0]["excluded"]) == (98, 2)
    assert "low_agreement" in codes(report) and project.json("verify")["ok"]
