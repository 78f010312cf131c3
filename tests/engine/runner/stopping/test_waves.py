"""Early stopping with batches."""

from decimal import Decimal
from itertools import accumulate, pairwise

import pytest

from evalledger.engine.runner.stopping.waves import wave_ends
from evalledger.journal.design import DecisionRule, Design
from evalledger.projections.comparison.stopping.case_order import CaseOrder
from evalledger.projections.stats.stopping import looks_among
from support.providers import Behaviour
from support.stopping import deciding, in_order, outcome, rows_with, set_up

ROWS = rows_with(200, old=0.4, new=0.6)
WAVES = [42, 91, 200]


@pytest.mark.parametrize("cases", [150, 200, 1319, 20_000])
def test_three_to_five_waves_each_end_at_a_look_and_at_least_double(cases):
    design = Design((), 1, (), (), "old", (), decide=DecisionRule("g", stop_early=True))
    *ends, last = wave_ends(CaseOrder(design, [str(number) for number in range(cases)]))
    assert last == cases and 2 <= len(ends) <= 4 and set(ends) <= set(looks_among(cases))
    assert all(later >= 2 * earlier for earlier, later in pairwise(ends))


def prompt_of(request):
    return request.body["messages"][-1]["content"]


def answer_or_verdict(request):
    prompt = prompt_of(request)
    if "Is right" not in str(request.body):
        return Behaviour(text=prompt.split()[-1])
    score = int("\nyes\n" in prompt)
    return Behaviour(text=f'{{"reason": "", "score": {score}}}')


def in_batches(batched, **changes):
    """Returns the project, and the report of the same experiment with its answers in columns."""
    project = set_up(batched.project, ROWS, columns=True)
    expected = project.run("--journal", project.folder / "columns")
    batched.providers.script = answer_or_verdict
    models = {"m": batched.model(), "j": batched.model()}
    return set_up(project, ROWS, models=models, **changes), expected


def stops_of(report):
    return report["early_stopping"]["stops"]


def test_no_wave_is_sent_after_the_one_that_holds_the_stop(batched):
    project, expected = in_batches(batched)
    assert WAVES[0] < deciding(expected)["stopped_at"] < WAVES[1]
    report = project.run("--batch")
    assert stops_of(report) == stops_of(expected)
    assert list(accumulate(size // 2 for size in batched.sizes)) == WAVES[:2]
    batched.assert_bought_once(2 * WAVES[1])

    # What was bought and never graded is not called a saving.
    stopping = report["early_stopping"]
    assert stopping["answers_saved"] == 2 * (WAVES[2] - WAVES[1])
    bill = batched.providers.bill()
    assert outcome(project.run("--batch")) == outcome(report)
    assert deciding(project.run("--batch", "--in-full"))["pairs"] == 200
    batched.assert_bought_once(400)
    assert batched.providers.bill() - bill == pytest.approx(
        Decimal(stopping["saved_usd"]), rel=Decimal("0.05")
    )


def test_runs_that_do_not_wait_send_no_wave_until_the_last_is_graded(batched):
    judged = {"g": {"judges": ["j"], "assertions": {"right": "Is right"}}}
    project, expected = in_batches(batched, graders=judged)
    batched.every_batch(held=True)
    for batches in range(1, 5):
        for _ in range(2):
            assert project.run("--batch", "--no-wait", code=3)["decision"] == "inconclusive"
            assert len(batched.made) == batches
        batched.providers.batches.release()
    assert stops_of(project.run("--batch", "--no-wait")) == stops_of(expected)
    # Answers, then their grading, for each of two waves.
    assert batched.sizes == [84, 84, 98, 98]
    first = {prompt_of(item.request).split()[1] for item in batched.made[0].items}
    assert first == {row["id"] for row in in_order(ROWS)[: WAVES[0]]}


def fail_for(batched, rows):
    cases = {row["id"] for row in rows}
    failure = Behaviour(status=400)
    batched.providers.script = lambda request: (
        failure if prompt_of(request).split()[1] in cases else answer_or_verdict(request)
    )


def test_the_next_wave_waits_for_the_retries_of_the_last(batched):
    project, expected = in_batches(batched)
    fail_for(batched, in_order(ROWS)[:15])
    project.run("--batch", "--pilot", WAVES[1], code=3)
    fail_for(batched, [])
    sent = len(batched.sizes)
    assert stops_of(project.run("--batch")) == stops_of(expected)
    assert sum(batched.sizes[sent:]) == 2 * 15


def test_no_stop_is_declared_while_a_retry_is_in_a_batch(batched):
    project, expected = in_batches(batched)
    fail_for(batched, in_order(ROWS)[:1])
    assert stops_of(project.run("--batch"))
    fail_for(batched, [])
    batched.every_batch(held=True)
    waiting = project.run("--batch", "--no-wait", code=3)
    assert waiting["early_stopping"] is None
    assert len(project.events("--type", "stopped_early")) == 1
    batched.providers.batches.release()
    assert stops_of(project.run("--batch", "--no-wait")) == stops_of(expected)
