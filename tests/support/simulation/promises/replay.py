"""Promise 5: the journal alone gives the same figures, however and whenever it is read.

The queries go through whatever checkpoints there are. The evidence never does.
"""

from msgspec.structs import replace

from evalledger.engine.audit.verifying.verify import verify
from evalledger.engine.queries.read import read_report, snapshot, status_of
from evalledger.engine.queries.spending import read_spend
from evalledger.projections import to_json
from evalledger.projections.folds.texts import Texts
from evalledger.projections.views.report import Report
from evalledger.projections.views.spending.dimensions import DIMENSIONS
from evalledger.projections.views.spending.spend import spend_of
from evalledger.projections.views.status import status


def check(seen):
    _check_the_runs_own_result(seen)
    queries = [_check_report, _check_spend, _check_status, _check_the_past]
    seen.member.chance.shuffle(queries)  # Each may leave a checkpoint for the next.
    for query in queries:
        query(seen)
    _check_requests(seen)
    assert verify(seen.journal).problems == [], "promise 5: the journal verifies"


def _check_the_runs_own_result(seen):
    result = seen.member.live_result
    if isinstance(result, Report):
        assert _json_of(result) == _json_of(seen.report), "promise 5: a replay gives a run's report"
    elif result:
        assert to_json(result) == to_json(seen.spend), "promise 5: a replay gives a meter's spend"


def _check_report(seen):
    found = read_report(seen.member.journal)
    assert _json_of(found) == _json_of(seen.report), "promise 5: `report` equals a full fold"


def _check_spend(seen):
    by = seen.member.chance.sample(list(DIMENSIONS), 2)
    found = read_spend(seen.member.journal, by=by)
    folded = spend_of(seen.state.ledger, by)
    assert to_json(found) == to_json(folded), "promise 5: `spend` equals a full fold"


def _check_status(seen):
    latest = seen.member.chance.choice((None, 1, 2))
    with snapshot(seen.member.journal, needs_rows=False) as opened:
        found = status_of(opened, latest)
    folded = status(seen.state, latest=latest)
    assert _json_of(found) == _json_of(folded), "promise 5: `status` equals a full fold"


def _check_the_past(seen):
    if earlier := seen.earlier:
        then = read_spend(seen.member.journal, at=len(earlier.records))
        assert to_json(then) == to_json(earlier.spend), "promise 5: the past does not change"


def _check_requests(seen):
    texts = Texts(seen.state, seen.record)
    for sale in seen.member.sold_now:
        if "data:image" not in sale.request:  # The journal has a digest in its place.
            assert texts.request(sale.attempt) == sale.request, (
                "promise 5: the journal has the request that was sent"
            )


def _json_of(view):
    """The name is a file's or a folder's, and so not the journal's to give."""
    return to_json(replace(view, name=""))
