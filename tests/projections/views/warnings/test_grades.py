"""Each threshold from both sides. A row here has only the fields that its warning reads."""

from types import SimpleNamespace as Row

import pytest

from evalledger.journal.calibration import Expectation
from evalledger.projections.calibration.label_metrics import Confusion
from evalledger.projections.grades.approvals import Approvals
from evalledger.projections.grades.scores import Score
from evalledger.projections.views.warnings import grades as warnings
from support.records import calibration, candidate, label

BIAS = "the true failure rate is likely higher"


def codes(notices):
    return [notice.code for notice in notices]


def messages(notices):
    return [notice.message for notice in notices]


def score(arm="new", **fields):
    blank = dict.fromkeys(Score.__struct_fields__)
    return Score(**blank | {"arm": arm, "grader": "tone", "planned": 120, "skipped": 20} | fields)


def panel(**fields):
    return Row(arm="new", baseline="old", planned=120, skipped=20, **fields)


def seat(**fields):
    return Row(**{"model": "x", "same_family": False, "ungraded": 0, "order_conflicts": 0} | fields)


def about_seat(**fields):
    return list(warnings.about_judges([], [], [panel(seats=[seat(**fields)])]))


def about_evidence(ungraded=None, kappa=None, labels=20, test_seen_by=0):
    row = Row(
        candidate="first",
        profile="large",
        split="test",
        planned=100,
        ungraded=ungraded or {},
        metrics={"cohen_kappa": kappa, "labels": labels, "accuracy": 0.9},
        confusion=Confusion(17, 2, 1, 0, abstained=0),
    )
    return list(warnings.about_calibration([row], Row(test_seen_by=test_seen_by)))


@pytest.mark.parametrize(("errors", "expected"), [(5, []), (6, ["ungraded"])])
def test_over_a_tenth_of_the_eligible_ungraded_is_warned_of(errors, expected):
    causes = {"error": errors, "refused": 5}
    assert codes(warnings.about_coverage([score(ungraded=causes)], [])) == expected
    assert codes(warnings.about_coverage([], [panel(ungraded_by_cause=causes)])) == expected
    assert codes(about_evidence(ungraded=causes)) == expected


def test_an_arm_that_skips_every_case_has_nothing_ungraded():
    assert codes(warnings.about_coverage([score(skipped=120, ungraded={})], [])) == []


def test_bias_is_explained_once_on_the_first_row_that_can_be_biased():
    scores = [
        score("a", ungraded={"not_applicable": 20, "pending": 1}),
        score("b", ungraded={"filtered": 20}),
    ]
    found = messages(warnings.about_coverage(scores, [panel(ungraded_by_cause={"error": 30})]))
    assert found[0] == '"a" under "tone": 21 of 100 are ungraded (20 not applicable, 1 pending).'
    assert found[1].startswith('"b" under "tone": 20 of 100 are ungraded (20 filtered). Filters')
    assert found[2] == '"new" before the panel: 30 of 100 are ungraded (30 error).'
    assert [BIAS in message for message in found] == [False, True, False]


def test_rows_that_are_only_pending_share_one_warning():
    scores = [score(ungraded={"pending": 50}), score(ungraded={"pending": 11})]
    assert messages(warnings.about_coverage(scores, [])) == [
        "Over 10% of the results are pending, so the rates may change."
    ]
    assert codes(warnings.about_coverage([score(ungraded={"pending": 10})], [])) == []
    assert about_evidence(ungraded={"pending": 50}) == []


def test_over_a_tenth_of_the_graded_short_of_a_vote_is_warned_of():
    def about(short):
        fields = {"graded": 50, "short_of_votes": short, "missing_votes": {"error": 7}}
        return messages(warnings.about_missing_votes([score(**fields)], [panel(**fields)]))

    assert about(5) == []
    rest = ": 6 of 50 were decided without every judge's vote (7 error)."
    assert about(6) == [f'"new" under "tone"{rest}', f'"new" before the panel{rest}']


@pytest.mark.parametrize(
    ("kappa", "items", "low"),
    [(0.59, 20, True), (0.0, 20, True), (0.60, 20, False), (0.59, 19, False), (None, 20, False)],
)
def test_kappa_is_low_under_0_6_on_20_items_or_more(kappa, items, low):
    row = Row(grader="tone", assertion="kind", fleiss_kappa=kappa, items=items)
    assert bool(codes(warnings.about_judges([], [row], []))) is low
    assert bool(about_evidence(kappa=kappa, labels=items)) is low


def test_low_agreement_says_who_disagrees():
    judges = Row(grader="tone", assertion="kind", fleiss_kappa=0.25, items=1000)
    seats = Row(grader="panel", assertion=None, fleiss_kappa=0.5, items=20)
    assert messages(warnings.about_judges([], [judges, seats], [])) == [
        'The judges of "tone.kind" have low agreement: kappa is 0.25 on 1,000 items.',
        "The panel's seats have low agreement: kappa is 0.50 on 20 items.",
    ]
    assert messages(about_evidence(kappa=0.46)) == [
        '"first" on large (test): accuracy is 0.90, but kappa is 0.46, and it caught 1 of 3 fails.'
    ]


def test_a_changed_judge_names_its_last_fingerprint_and_only_stale_calibrations_are_told():
    history = Row(
        grader="tone",
        fingerprint="v3",
        earlier_fingerprints=["v1", "v2"],
        calibration=[Row(judge="small", stale=None), Row(judge="large", stale="it is old")],
    )
    changed, stale = warnings.about_judges([history], [], [])
    assert (changed.code, stale.code) == ("judge_changed", "calibration_stale")
    assert 'of "tone" changed from v2 to v3.' in changed.message
    assert stale.message == 'The calibration of "tone" on large is stale: it is old.'


@pytest.mark.parametrize(
    ("pairs", "conflicts", "expected"), [(10, 6, ["order_bias"]), (10, 5, []), (9, 9, [])]
)
def test_a_seat_has_order_bias_if_it_flips_on_most_of_10_pairs_or_more(pairs, conflicts, expected):
    assert codes(about_seat(ungraded=100 - pairs, order_conflicts=conflicts)) == expected


def test_a_seat_of_an_arms_family_is_warned_of_whether_or_not_it_is_counted():
    [counted] = messages(about_seat(same_family=True, counted=True))
    [left_out] = messages(about_seat(same_family=True, counted=False))
    assert counted.endswith("its own. panel.exclude_same_family leaves its vote out.")
    assert left_out.endswith('as "new" or "old", and may favour its own. It has no vote.')


def test_interrupted_and_outdated_approvals_name_their_cases():
    summaries = [Approvals("old"), Approvals("new", interrupted=["a", "b"], outdated=["c", "d"])]
    interrupted, outdated = warnings.about_approvals(summaries)
    assert (interrupted.code, outdated.code) == ("approval_interrupted", "approval_outdated")
    assert interrupted.message.startswith('The approve step of "new" was interrupted on a, b, and')
    assert outdated.message.startswith(
        '2 cases changed after the approve step of "new" ran (first: "c"), so'
    )


def test_lapsed_rulings_are_counted_and_the_first_is_named():
    assert codes(warnings.about_rulings([])) == []
    [notice] = warnings.about_rulings([Row(case="a", arm="old"), Row(case="b", arm="new")])
    assert 'has set aside 2 rulings (first: "a", old).' in notice.message


def test_a_candidate_that_lacks_an_expected_assertion_is_warned_of():
    both = {"right": Expectation(True), "kind": Expectation(True)}
    labels = [label("x", True), label("y", assertions=both), label("z", assertions=both)]
    design = calibration(labels, candidate("whole", assertions=both), candidate("short"))
    assert messages(warnings.about_labels(design)) == [
        '"short" has no assertion "kind", so it abstains on the 2 labels expecting it (first: "y").'
    ]


def test_the_test_split_is_reused_once_a_second_candidate_has_seen_it():
    assert codes(about_evidence(test_seen_by=1)) == []
    assert codes(about_evidence(test_seen_by=2)) == ["test_reused"]
