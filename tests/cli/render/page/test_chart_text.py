from evalledger.cli.render.page.chart_text import Tick, numbered, ranges, spaced


def test_ticks_that_would_touch_are_thinned_evenly():
    roomy = [Tick(100 * n, "$0.25") for n in range(5)]
    assert spaced(roomy, right=500) == roomy
    crowded = [Tick(100 * n, "$0.000000125") for n in range(5)]
    assert [tick.at for tick in spaced(crowded, right=500)] == [0, 200, 400]


def test_marks_that_are_too_close_share_a_label():
    labels = numbered([100, 100, 104, 300, 499, 500], left=0, right=500)
    assert [label for _, label in labels] == ["1-3", "4", "5-6"]
    assert labels[1].at == 300 and labels[2].at < 490


def test_numbers_in_a_row_become_a_range():
    assert ranges([1, 2, 3, 5, 8, 9]) == "1-3, 5, 8-9"
