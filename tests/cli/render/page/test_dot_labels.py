from itertools import combinations

from evalledger.cli.render.page.charts import LogAxis
from evalledger.cli.render.page.dot_labels import Box, placed

AREA = Box(250, 100, 500, 200)


def test_a_label_goes_right_of_its_dot_unless_the_edge_is_there():
    first, second = placed([(100, 100, "small"), (490, 100, "large")], AREA)
    assert first.x > 100 and second.x < 490 and first.y == second.y == 100


def test_the_numbers_of_twenty_crowded_dots_do_not_cover_each_other():
    labels = placed([(200 + n % 4, 100 + n, str(n + 10)) for n in range(20)], AREA)
    for one, other in combinations(labels, 2):
        assert abs(one.x - other.x) >= 15 or abs(one.y - other.y) >= 12


def test_a_label_with_no_room_is_left_out():
    assert placed([(100, 100, "x" * 100)], AREA) == [None]


def test_a_log_axis_gives_each_power_of_ten_the_same_room():
    axis = LogAxis(0.00002, 0.009, 0, 300)
    assert axis.ticks == [0.00001, 0.0001, 0.001, 0.01]
    assert list(map(axis.at, axis.ticks)) == [0, 100, 200, 300]
