import pytest

from evalledger.cli.render.junit import junit
from evalledger.cli.render.layout.markdown import markdown
from evalledger.cli.render.report.report import report_blocks
from evalledger.projections.views.report import report
from support.records import Records, calibration, candidate, label

ALL_ALIKE = (
    "kappa is undefined, since every label that it judged says the same; add some that differ"
)


def report_on(labels, *verdicts_by_profile, repeats=1):
    """A label is y, n or a score. A verdict is y, n, ? for none, or a score."""
    profiles = ["large", "small"][: len(verdicts_by_profile)]
    frozen = []
    for number, said in enumerate(labels):
        expected = {"passed": said == "y"} if isinstance(said, str) else {"score": said}
        frozen.append(label(str(number), **expected))
    design = calibration(frozen, candidate("first", profiles), repeats=repeats)
    records = Records.running(design, split="validation")
    for profile, verdicts in zip(profiles, verdicts_by_profile, strict=True):
        for number, said in enumerate(verdicts):
            for repeat in range(repeats):
                score = {"y": 1.0, "n": 0.0, "?": "unreadable"}.get(said, said)
                records.grade_label(str(number), score, on=profile, repeat=repeat)
    records.finish()
    return report(records.state, records.read)


def doubt(*arguments, **options):
    choice = report_on(*arguments, **options).choice
    assert choice.chosen == "first"
    return choice.no_better_than_chance


@pytest.mark.parametrize(
    ("labels", "verdicts", "why"),
    [
        ("yyyyyyyyyn", "yyyyyyyyyy", "kappa is 0.00, since it says the same of every label"),
        ("yynnyynn", "ynynynyn", "kappa is 0.00"),
        ("yyyynnnn", "ynnnnyyy", "kappa is -0.50"),
        (
            "yyyyynnnnn",
            "yyynnnnnyy",
            "kappa is 0.20, but 10 labels could give that by luck; add more",
        ),
        ("yyn", "yyn", "kappa is 1.00, but 3 labels could give that by luck; add more"),
        ("yyyy", "yyyy", ALL_ALIKE),
        ("yynn", "yy??", ALL_ALIKE),
    ],
)
def test_a_choice_says_why_it_is_no_better_than_chance(labels, verdicts, why):
    assert doubt(labels, verdicts) == f"on large, {why}"


@pytest.mark.parametrize("wrong", range(3, 9))
def test_the_line_is_where_the_usual_test_of_kappa_puts_it(wrong):
    from statsmodels.stats.inter_rater import cohens_kappa

    labels = "y" * 20 + "n" * 12
    verdicts = "n" * wrong + "y" * 20 + "n" * (12 - wrong)
    test = cohens_kappa([[20 - wrong, wrong], [wrong, 12 - wrong]])
    assert (doubt(labels, verdicts) is None) == (test.pvalue_one_sided < 0.025)


def test_repeats_are_not_more_labels():
    assert doubt("yyyyynnnnn", "yyyynnnnyy", repeats=9)
    assert doubt("yyyyynnnnn" * 9, "yyyynnnnyy" * 9) is None


def test_one_profile_at_chance_is_enough():
    assert doubt("yyynnn", "yyynnn", "yyynnn") is None
    assert doubt("yyynnn", "yyynnn", "yyyyyy").startswith("on small, kappa is 0.00")


def test_labels_that_give_only_scores_are_tested_by_their_scores():
    labels = [0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
    assert doubt(labels, [0.2, 0.3, 0.4, 0.7, 0.8, 1.0]) is None
    assert "says the same of every label" in doubt(labels, [0.9] * 6)


@pytest.mark.parametrize(("verdicts", "like_chance"), [("yyyyyy", True), ("yyyyyn", False)])
def test_the_headline_says_so_in_place_of_chosen(verdicts, like_chance):
    found = report_on("yyyyyn", verdicts)
    for text in (markdown(report_blocks(found)), junit(found).decode()):
        assert ("no better than chance" in text) == like_chance
        assert ("CHOSEN" in text) != like_chance
