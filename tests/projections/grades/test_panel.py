import pytest

from evalledger.journal.events import UnitWritten
from evalledger.journal.units import Reading
from evalledger.projections.grades.panel import (
    PanelResult,
    SeatResult,
    SeatVote,
    majority,
    panel_comparisons,
    seat_vote,
    side_of,
)
from support.graded import (
    ALWAYS_FIRST,
    ALWAYS_SECOND,
    BOTH_BAD,
    LOSS,
    TIE,
    WIN,
    Graded,
    arm,
    panel,
    readings,
)

FAMILIES = [arm("old", family="gpt"), arm("new", family="claude")]


def comparison_of(graded):
    return panel_comparisons(graded.table())[0]


def results_of(graded):
    return [(pair.side, pair.cause) for pair in comparison_of(graded).pairs]


@pytest.mark.parametrize(
    ("swapped", "winner", "side"),
    [
        (False, "A", "loss"),
        (False, "B", "win"),
        (True, "A", "win"),
        (True, "B", "loss"),
        (True, "tie", "tie"),
        (False, "both_bad", "both_bad"),
        (False, None, None),
    ],
)
def test_the_baseline_is_answer_a_unless_the_order_is_swapped(swapped, winner, side):
    assert side_of(Reading(0, swapped, winner)) == side


@pytest.mark.parametrize(
    ("orders", "side"), [(WIN, "win"), (LOSS, "loss"), (TIE, "tie"), (BOTH_BAD, "both_bad")]
)
def test_a_seat_votes_for_what_it_says_in_both_orders(orders, side):
    assert seat_vote(readings(orders)) == SeatVote(side, conflict=False)


@pytest.mark.parametrize("orders", [ALWAYS_FIRST, ALWAYS_SECOND, ("B", "tie"), ("both_bad", "A")])
def test_orders_that_differ_make_a_tie_and_a_conflict(orders):
    assert seat_vote(readings(orders)) == SeatVote("tie", conflict=True)


def test_a_seat_that_lacks_a_reading_does_not_vote():
    for lacking in (readings(("B", "error")), readings(("error", "A")), ()):
        assert seat_vote(lacking) == SeatVote(None, conflict=False)


@pytest.mark.parametrize(
    ("sides", "expected"),
    [
        ("win", "win"),
        ("win loss", "tie"),
        ("win tie", "tie"),
        ("win loss loss", "loss"),
        ("win win loss both_bad", "tie"),
        ("both_bad win both_bad", "both_bad"),
    ],
)
def test_anything_less_than_a_strict_majority_is_a_tie(sides, expected):
    assert majority(sides.split()) == expected


def test_each_challenger_meets_the_baseline_before_the_panel_if_there_is_one():
    assert panel_comparisons(Graded().table()) == []
    graded = Graded(arms=[arm("a"), arm("b"), arm("c")], baseline="b", panel=panel(None))
    graded.pair(0, WIN, arm="a")
    graded.pair(0, LOSS, arm="c")
    found = panel_comparisons(graded.table())
    assert [(each.arm.name, each.pairs[0].side) for each in found] == [("a", "win"), ("c", "loss")]


def test_pairs_go_by_case_and_repeat_without_those_that_either_arm_skips():
    arms = [arm("old", skipped=("c0",)), arm("new", skipped=("c2",))]
    graded = Graded(4, arms, repeats=2, panel=panel(None))
    graded.pair(1, WIN, repeat=1)
    graded.pair(3, LOSS, repeat=0)
    comparison = comparison_of(graded)
    found = [(pair.case, pair.side) for pair in comparison.pairs]
    assert found == [(1, None), (1, "win"), (3, "loss"), (3, None)]
    assert (comparison.result().planned, comparison.result().skipped) == (8, 4)


def test_an_unread_pair_takes_its_cause_from_the_baselines_answer_first():
    graded = Graded(4, panel=panel(None))
    graded.answer("old", 0, cause="refused")
    graded.answer("new", 0, cause="error")
    graded.answer("new", 1, cause="error")
    graded.answer("old", 2)
    graded.answer("new", 2)
    causes = ["refused", "error", "pending", "pending"]
    assert results_of(graded) == [(None, cause) for cause in causes]


@pytest.mark.parametrize("answered", ["old", "new"])
def test_readings_do_not_count_while_either_answer_is_missing(answered):
    graded = Graded(panel=panel(None))
    pair = Graded(panel=panel(None)).pair(0, WIN)
    graded.append(UnitWritten(pair))
    graded.answer(answered, 0)
    assert results_of(graded) == [(None, "pending")]


def test_the_seats_that_voted_decide_and_with_none_the_pair_is_ungraded():
    graded = Graded(2, panel=panel(None, None, None))
    graded.pair(0, ("error", "B"), LOSS, ("A", "refused"))
    unread = graded.pair(1, ("B", "filtered"), ("error", "A"), ("error", "error"))
    assert results_of(graded) == [("loss", None), (None, "filtered")]
    assert comparison_of(graded).pairs[1].pair == unread


@pytest.mark.parametrize(
    ("exclude", "counted", "side"),
    [(False, [True] * 3, "win"), (True, [False, False, True], "loss")],
)
def test_a_seat_of_either_arms_family_is_left_out_only_on_request(exclude, counted, side):
    graded = Graded(1, FAMILIES, panel=panel("gpt", "claude", "llama", exclude_same_family=exclude))
    graded.pair(0, WIN, WIN, LOSS)
    seats = comparison_of(graded).result().seats
    assert results_of(graded) == [(side, None)]
    assert [seat.same_family for seat in seats] == [True, True, False]
    assert [seat.counted for seat in seats] == counted
    assert [seat.wins for seat in seats] == [1, 1, 0]


def test_unknown_families_are_not_the_same_family():
    assert comparison_of(Graded(panel=panel(None))).same_family == [False]


def test_a_pair_whose_seats_are_all_left_out_is_not_applicable():
    graded = Graded(2, FAMILIES, panel=panel("gpt", exclude_same_family=True))
    graded.pair(0, WIN)
    graded.pair(1, ("error", "error"))
    assert results_of(graded) == [(None, "not_applicable")] * 2


def test_a_seat_that_is_left_out_is_never_missed():
    graded = Graded(1, FAMILIES, panel=panel("gpt", "llama", exclude_same_family=True))
    graded.pair(0, ("error", "error"), WIN)
    result = comparison_of(graded).result()
    assert (result.wins, result.short_of_votes, result.missing_votes) == (1, 0, {})


def test_the_result_accounts_for_every_pair_and_every_seat():
    pairs = [
        *[(WIN, WIN)] * 3,
        (WIN, ("error", "refused")),
        *[(LOSS, LOSS)] * 3,
        (TIE, ALWAYS_FIRST),
        (WIN, LOSS),
        (BOTH_BAD, BOTH_BAD),
        (("filtered", "A"), ("error", "error")),
    ]
    graded = Graded(15, panel=panel(None, None))
    for case, seats in enumerate(pairs):
        graded.pair(case, *seats)
    result = comparison_of(graded).result()
    assert result == PanelResult(
        arm="new",
        baseline="old",
        planned=15,
        graded=10,
        skipped=0,
        wins=4,
        losses=3,
        ties=2,
        both_bad=1,
        ungraded=5,
        ungraded_by_cause={"filtered": 1, "pending": 4},
        short_of_votes=1,
        missing_votes={"error": 1, "refused": 1},
        # Of 9 pairs with two votes, 8 agree. Chance is (49 + 49 + 4 + 4) / 324.
        fleiss_kappa=(288 - 106) / (324 - 106),
        seats=result.seats,
    )
    assert result.seats[1] == SeatResult(
        model="seat1",
        wins=3,
        losses=4,
        ties=1,
        both_bad=1,
        order_conflicts=1,
        ungraded=6,
        picked_first=9,
        picked_second=7,
        prefers_first=9 / 16,
        prefers_longer=None,
        same_family=False,
        counted=True,
    )


def test_a_seat_that_picks_no_answer_has_no_leaning():
    graded = Graded(panel=panel(None))
    graded.answer("new", 0, length=9)
    graded.pair(0, TIE)
    seat = comparison_of(graded).result().seats[0]
    assert (seat.prefers_first, seat.prefers_longer) == (None, None)
    assert (seat.ties, seat.both_bad, seat.order_conflicts) == (1, 0, 0)


def test_the_leaning_to_length_is_over_readings_of_answers_whose_lengths_differ():
    graded = Graded(5, panel=panel(None))
    lengths_and_orders = [(9, WIN), (1, LOSS), (9, ALWAYS_FIRST), (5, WIN), (1, ("error", "A"))]
    for case, (length, orders) in enumerate(lengths_and_orders):
        graded.answer("old", case, length=5)
        graded.answer("new", case, length=length)
        graded.pair(case, orders)
    comparison = comparison_of(graded)
    assert [pair.longer for pair in comparison.pairs] == ["win", "loss", "win", "tie", "loss"]
    assert comparison.result().seats[0].prefers_longer == (2 + 2 + 1 + 0) / 7
