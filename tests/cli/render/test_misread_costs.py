from evalledger.cli.render.audit import verification_blocks
from evalledger.engine.audit.verifying.verify import MisreadCosts, Verification
from evalledger.journal.money import Usd


def test_verify_tells_of_costs_that_read_differently_today_with_both_totals():
    misread = MisreadCosts(attempts=40, booked_usd=Usd("1.5"), today_usd=Usd("2.25"))
    passed, note, _ = verification_blocks(Verification(misread_costs=misread))
    assert passed.lead == "OK"
    assert "40 attempts at $1.50 in all" in note.text and "as $2.25" in note.text
