from types import SimpleNamespace

import pytest

from evalledger.cli.render.report.calibration import choice_paragraphs
from evalledger.journal.calibration import Bound, Selection
from evalledger.projections.calibration.ranking import selections
from evalledger.projections.views.report import report
from support.records import Records, calibration, candidate, cents, experiment, label

SAID = {"+": 1.0, "-": 0.0, "!": "error", "?": "unreadable"}
FAILED = "failed calls could change the ranking, and the same command tries them again"


def choice_among(costs=None, require=None, **results):
    """Every label says pass. A candidate's results have a sign for each label, as in `SAID`.

    "." is pending, and a space comes between profiles. `costs` are in cents for each profile.
    """
    first = next(iter(results.values())).split()
    profiles = ["large", "small"][: len(first)]
    labels = [label(str(number), True) for number in range(len(first[0]))]
    candidates = [candidate(name, profiles) for name in results]
    design = calibration(labels, *candidates, require=require or {})
    records = Records.running(design, split="validation")
    for name, by_profile in results.items():
        for profile, signs in zip(profiles, by_profile.split(), strict=True):
            attempts = [records.pay(costs[name])] if costs else []
            for number, sign in enumerate(signs):
                if sign != ".":
                    records.grade_label(
                        str(number), SAID[sign], by=name, on=profile, attempts=attempts
                    )
                    attempts = []
    return choice_of(records)


def choice_of(records):
    return report(records.state, records.read).choice


def order(choice):
    return [ranked.candidate for ranked in choice.ranking]


def test_a_candidate_is_ranked_by_its_worst_profile_and_not_its_mean():
    choice = choice_among(uneven="+++++ ++---", steady="+++-- ++++-")
    assert (choice.chosen, choice.reason, choice.baseline) == ("steady", None, "uneven")
    assert [(each.agreement, each.worst_profile) for each in choice.ranking] == [
        (0.6, "large"),
        (0.4, "small"),
    ]


def test_cost_only_breaks_ties_and_an_unknown_cost_comes_last():
    costs = {"unpriced": None, "dear": 5, "cheap": 2, "free": 0, "best": 9}
    tied = dict.fromkeys(["unpriced", "dear", "cheap", "free"], "+- +-")
    choice = choice_among(costs, **tied, best="++ ++")
    assert order(choice) == ["best", "free", "cheap", "dear", "unpriced"]
    assert [each.cost_usd for each in choice.ranking] == [cents(18), 0, cents(4), cents(10), None]


@pytest.mark.parametrize(
    ("costs", "chosen", "how"),
    [
        ({"a": 5, "b": 2}, "b", 'ties with "a", and wins by costing least: $0.02 against $0.05.'),
        ({"a": None, "b": 2}, "b", "being the only one whose cost is known: $0.02."),
        ({"a": 2, "b": 2}, "a", 'being listed first, since "b" also costs $0.02.'),
        ({"a": None, "b": None}, "a", "being listed first, since their costs are not known."),
    ],
)
def test_the_choice_says_how_a_tie_was_broken(costs, chosen, how):
    choice = choice_among(costs | {"worse": 1}, a="++-", b="+-+", worse="+--")
    assert (choice.chosen, len(choice.tie.others)) == (chosen, 1)
    shown = SimpleNamespace(
        choice=choice, calibration=[SimpleNamespace(split="validation", tags=[])]
    )
    assert choice_paragraphs(shown)[0].text.endswith(how)


def test_a_clear_winner_has_no_tie():
    assert choice_among(a="++-", b="+--").tie is None


def test_the_difference_from_the_baseline_is_paired_by_label_over_all_profiles():
    better, baseline = choice_among(baseline="+--- +---", better="+++- ++-+").ranking
    assert (baseline.difference, baseline.interval) == (None, None)
    assert better.difference == (0 + 1 + 0.5 + 0.5) / 4
    assert better.interval[0] < 0 < better.difference < better.interval[1]


def test_a_label_is_paired_only_once_both_have_graded_it_on_every_profile():
    ranking = choice_among(baseline="-+. -+.", partly="+-- +.-", never="... ...").ranking
    differences = {each.candidate: each.difference for each in ranking}
    assert differences == {"baseline": None, "partly": 1.0, "never": None}


def test_a_candidate_that_misses_a_bound_ranks_below_a_worse_one_that_meets_it():
    require = {"coverage": Bound(min=1), "cost_usd": Bound(max=0.03)}
    costs = {"abstains": 3, "dear": 4, "plain": 3}
    choice = choice_among(costs, require, abstains="+++?", dear="++++", plain="++--")
    assert choice.chosen == "plain"
    assert [each.unmet for each in choice.ranking] == [
        [],
        ["cost_usd is 0.04 on large, above 0.03"],
        ["coverage is 0.75 on large, below 1"],
    ]


def test_a_bound_must_hold_on_every_profile():
    [ranked] = choice_among(require={"agreement": Bound(min=1)}, only="++ +-").ranking
    assert ranked.unmet == ["agreement is 0.5 on small, below 1"]


def test_binary_noise_does_not_make_a_value_miss_its_bound():
    design = calibration(
        [label("x", score=0.0), label("y", score=0.0)], require={"score_mae": Bound(max=0.15)}
    )
    records = Records.running(design, split="validation")
    records.grade_label("x", 0.1)
    records.grade_label("y", 0.2)
    assert choice_of(records).ranking[0].unmet == []


def test_none_is_chosen_if_none_meets_the_bounds_and_an_undefined_metric_meets_none():
    choice = choice_among(require={"stability": Bound(min=0)}, worse="+-", better="++")
    assert choice.chosen is None
    assert choice.reason == (
        'no candidate meets require; for "better", stability is undefined on large'
    )


@pytest.mark.parametrize(
    ("results", "reason"),
    [
        ({"x": "++", "y": "-."}, "the validation labels are not all graded yet"),
        ({"x": "++ --"}, "no candidate agrees with any label on its worst profile"),
        ({"x": "+++++++++!"}, None),
        ({"x": "++++++++!"}, FAILED),
        ({"x": "+++++++++ ++++++++!"}, FAILED),
        ({"x": "+++++++++", "y": "--------!"}, FAILED),
        ({"x": "++++++++?"}, None),
    ],
)
def test_none_is_chosen_while_labels_are_pending_or_over_a_tenth_failed(results, reason):
    choice = choice_among(**results)
    assert (choice.reason, choice.chosen) == (reason, None if reason else "x")


@pytest.mark.parametrize(
    ("best", "rival", "reason"),
    [("----", "---!", FAILED), ("+---", "---!", None), ("---!", "---!", None)],
)
def test_none_is_chosen_if_a_rivals_failed_calls_could_put_it_ahead(best, rival, reason):
    assert choice_among(best="+" * 12 + best, rival="+" * 12 + rival).reason == reason


def test_a_rival_that_misses_a_bound_cannot_hold_up_the_choice():
    costs, require = {"best": 1, "rival": 9}, {"cost_usd": Bound(max=0.05)}
    choice = choice_among(costs, require, best="+" * 15 + "-", rival="+" * 15 + "!")
    assert choice.chosen == "best"


def test_only_the_validation_split_can_choose():
    records = Records.running(calibration([label("x", True, split="train")]), split="train")
    records.grade_label("x", 1.0)
    choice = choice_of(records)
    assert (choice.chosen, choice.reason) == (None, "the validation split has not been run")
    assert (choice.ranking, choice.ensembles, choice.test_seen_by) == ([], [], 0)


def test_a_candidate_has_seen_the_test_split_once_it_votes_and_an_edit_is_a_new_candidate():
    labels = [label("x", True, split="test")]
    records = Records.running(calibration(labels), split="test")
    records.grade_label("x", "error")
    assert choice_of(records).test_seen_by == 0
    records.grade_label("x", 1.0)
    records.start_run("test")
    assert choice_of(records).test_seen_by == 1
    records.freeze(calibration(labels, candidate("first", wording="edited"), candidate("idle")))
    records.start_run("test")
    assert choice_of(records).test_seen_by == 2


def test_each_split_is_shown_whole_if_it_was_run_whole_and_else_with_its_last_tags():
    splits = ("train", "validation", "test")
    design = calibration([label(split, True, split=split, tags=("a", "b")) for split in splits])
    records = Records.running(design, split="test")
    records.start_run("test", tags=["a"])
    records.start_run("train", tags=["a"])
    records.start_run("train", tags=["b"])
    records.start_run("validation", tags=["on no label"])
    train = Selection("train", ("b",))
    assert selections(records.state, design, None) == [train, Selection("test")]
    asked = Selection("test", ("a",))
    assert selections(records.state, design, asked) == [train, asked]


def test_an_experiments_runs_and_other_splits_say_nothing_of_the_test_split():
    records = Records.running(experiment())
    records.freeze(calibration([label("x", True)]))
    records.start_run("validation")
    records.grade_label("x", 1.0)
    choice = choice_of(records)
    assert (choice.chosen, choice.test_seen_by) == ("first", 0)


def test_one_vote_among_failures_is_enough_to_have_seen_the_test_split():
    frozen = candidate("first", assertions=["right", "kind"])
    records = Records.running(calibration([label("x", True, split="test")], frozen), split="test")
    records.grade_label("x", {"right": "error", "kind": 1.0})
    assert choice_of(records).test_seen_by == 1
