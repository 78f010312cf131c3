from msgspec.structs import replace

from evalledger.cli.render.progress import progress_display
from evalledger.journal import Usd
from evalledger.projections.views.progress import ProgressUpdate

UPDATE = ProgressUpdate(
    calls={"arm": (5, 1000), "judge": (0, 20)},
    units=7,
    settled_usd=Usd(1),
    unknown_usd=Usd(0),
    held_usd=Usd(2),
    limit_usd=None,
    share_of_limit=None,
    unpriced=False,
    in_flight=3,
    retries=4,
    ungraded=6,
    seconds_left=90,
)


def test_away_from_a_terminal_each_update_is_a_line_on_standard_error(capsys):
    with progress_display(simulated=True, json_logs=False) as display:
        display.draw(UPDATE)
        display.draw(replace(UPDATE, calls={}, unknown_usd=Usd(3), seconds_left=None))
    assert capsys.readouterr().err.splitlines() == [
        "arm 5/1,000, judge 0/20; $1.00 settled, $2.00 held; "
        "3 in flight, 4 retries, 6 ungraded, about 1 min 30 s left [SIMULATED]",
        "$1.00 settled, $2.00 held, $3.00 unknown; "
        "7 units, 3 in flight, 4 retries, 6 ungraded [SIMULATED]",
    ]
