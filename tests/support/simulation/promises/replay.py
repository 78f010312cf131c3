"""Promise 5: the journal alone gives the same figures, however and whenever it is read."""

from msgspec.structs import replace

from evalledger.engine.audit.verifying import verify
from evalledger.engine.queries.read import read_report
from evalledger.engine.queries.spending import read_spend
from evalledger.projections import to_json
from evalledger.projections.folds.texts import Texts


def check(seen):
    member = seen.member
    if member.live_report:
        assert _json_of(member.live_report) == _json_of(seen.report), (
            "promise 5: a replay gives the run's own report"
        )
    assert _json_of(read_report(member.journal)) == _json_of(seen.report), (
        "promise 5: `report` equals a full fold"
    )
    assert to_json(read_spend(member.journal)) == to_json(seen.spend), (
        "promise 5: `spend` equals a full fold"
    )
    if earlier := seen.earlier:
        then = read_spend(member.journal, at=len(earlier.records))
        assert to_json(then) == to_json(earlier.spend), "promise 5: the past does not change"

    texts = Texts(seen.state, seen.record)
    for sale in member.sold_now:
        if "data:image" not in sale.request:  # The journal has a digest in its place.
            assert texts.request(sale.attempt) == sale.request, (
                "promise 5: the journal has the request that was sent"
            )
    assert verify(seen.journal).problems == [], "promise 5: the journal verifies"


def _json_of(report):
    """The name is a file's or a folder's, and so not the journal's to give."""
    return to_json(replace(report, name=""))
