import pytest

from evalledger.projections.views.report import report
from support.records import Records, calibration, candidate, label

SAID = {"+": 1.0, "-": 0.0, "!": "error"}


def ensemble_of(**by_profile):
    """Every label says pass. Beside it are a perfect rival, and a perfect train split."""
    names = [str(number) for number in range(len(by_profile["x"]))]
    labels = [*(label(name, True) for name in names), label("easy", True, split="train")]
    candidates = [candidate(name, profiles=by_profile) for name in ("first", "rival")]
    records = Records.running(calibration(labels, *candidates), split="train")
    records.start_run("validation")
    for profile, signs in by_profile.items():
        records.grade_label("easy", 1.0, on=profile)
        for name, sign in zip(names, signs, strict=True):
            records.grade_label(name, SAID[sign], on=profile)
            records.grade_label(name, 1.0, by="rival", on=profile)
    ensembles = report(records.state, records.read).choice.ensembles
    assert [(each.split, each.candidate) for each in ensembles] == [
        ("train", "first"),
        ("train", "rival"),
        ("validation", "first"),
        ("validation", "rival"),
    ]
    return ensembles[2]


def test_profiles_that_err_on_different_labels_do_better_together():
    found = ensemble_of(x="--+++", y="++-++", z="+++--")
    assert (found.majority_agreement, found.majority_is_better) == (1, True)
    assert (found.best_profile, found.best_agreement) == ("y", 0.8)
    # On each label one pair of the three agrees, and by chance 4/9 + 1/9 of pairs would.
    assert found.profiles_agree == pytest.approx(1 / 3)
    assert found.fleiss_kappa == pytest.approx((1 / 3 - 5 / 9) / (1 - 5 / 9))


def test_profiles_can_agree_with_each_other_and_be_wrong():
    found = ensemble_of(x="+---", y="+---")
    assert (found.profiles_agree, found.fleiss_kappa) == (1, 1)
    assert (found.majority_agreement, found.majority_is_better) == (0.25, False)


def test_a_profile_that_failed_has_no_vote():
    found = ensemble_of(x="!+-", y="++-")
    assert (found.majority_agreement, found.profiles_agree) == (pytest.approx(2 / 3), 1)
