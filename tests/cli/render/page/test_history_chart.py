import re

from msgspec.structs import replace

from evalledger.cli.render.page.history_chart import history_chart
from evalledger.engine.queries.read import snapshot
from evalledger.projections.views.history import history
from support.server import chat

NIGHT = "<b>a-night-with-a-very-long-name</b>"


def edited_and_run_again(project):
    project.server.handler = lambda _: chat("It is 42.")
    project.setup(4, graders={"g": {"contains": "42"}}).run()
    project.server.handler = lambda request: chat("No." if "0" in request.prompt else "42")
    project.edit(arms={"a": {"model": "m", "prompt": "<i>Be brief.</i>\n{{ question }}"}})
    project.run("--round", NIGHT)
    return project


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)h0", path)]


def test_points_stand_at_their_values_and_a_year_has_three_labels(project):
    with snapshot(edited_and_run_again(project).file) as seen:
        rows = history(seen.state)
    chart = history_chart(rows)
    [arm] = chart.arms
    assert chart.labels == ["revision 1", NIGHT]
    assert arm.figure.ticks == [(100, "10%"), (50, "55%"), (0, "100%")]
    assert points(arm.figure.dots) == [(25, 0), (75, 27.8)]
    assert chart.edit_marks == "M50.0 0V100"

    year = history_chart([replace(rows[1], round=str(day)) for day in range(365)])
    assert year.is_dense and year.labels == ["0", "182", "364"]
