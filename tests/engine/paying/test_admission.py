import asyncio

import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.paying.admission import Paused, error_to_raise
from evalledger.engine.paying.required_prices import require_price
from evalledger.journal.events import Exchange
from evalledger.journal.limits import Limit
from support.clock import virtually
from support.paying import Scripted, paid_path, reply, usd


async def call_together(path, calls):
    results = await asyncio.gather(*map(path.call, calls), return_exceptions=True)
    return [not isinstance(result, Paused) for result in results]


@pytest.mark.parametrize(("limit", "sent"), [(99, False), (100, True)])
@virtually
async def test_a_hold_may_fill_a_limit_but_not_pass_it(tmp_path, limit, sent):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(limit)]) as path:
        assert await call_together(path, [endpoint.ask(0)]) == [sent]


@virtually
async def test_a_hold_that_does_not_fit_waits_for_open_ones_and_is_refused_only_then(tmp_path):
    endpoint = Scripted(reply(cost=60), hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(220)]) as path:
        sent = await call_together(path, [endpoint.ask(number) for number in range(4)])
    # Two holds fit at once. Settled, they leave room for exactly one more.
    assert sent == [True, True, True, False] and endpoint.most_open == 2
    assert path.state.budget.used().usd == 180


@virtually
async def test_a_lost_reply_keeps_its_hold(tmp_path):
    endpoint = Scripted(Exchange(error="lost"), hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(250)]) as path:
        assert await call_together(path, [endpoint.ask(0)]) == [False]
    assert len(endpoint.sent_at) == 2 and path.state.budget.used().usd == 200


@virtually
async def test_a_charge_above_its_hold_raises_later_holds(tmp_path):
    endpoint = Scripted(reply(cost=150), hold=100)
    async with paid_path(tmp_path, [endpoint]) as path:
        for number in range(2):
            await path.call(endpoint.ask(number))
    holds = [(entry.hold, entry.hold_tokens) for entry in path.state.ledger.entries.values()]
    assert holds == [(100, 100), (150, 150)]


@virtually
async def test_the_panels_limit_refuses_only_the_panel(tmp_path):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(1000), usd(50, "panel")]) as path:
        calls = [endpoint.ask(0, "arm"), endpoint.ask(0, "panel")]
        assert await call_together(path, calls) == [True, False]
    assert path.admission.exhausted is None
    assert path.reason_for_pause().code == "limits.panel.usd"


@virtually
async def test_a_warning_waits_until_the_money_is_really_spent(tmp_path):
    endpoint = Scripted(reply(cost=10), hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(30)], warn_only=True) as path:
        await call_together(path, [endpoint.ask(number) for number in range(3)])
        assert path.state.budget.passed == []
        await call_together(path, [endpoint.ask(number) for number in range(3, 6)])
        assert path.state.budget.passed == [usd(30)]


@pytest.mark.parametrize(
    ("role", "limit", "refused"),
    [
        ("arm", usd(1), True),
        ("arm", usd(1, "per_run"), True),
        ("panel", usd(1, "panel"), True),
        ("arm", usd(1, "panel"), False),
        ("arm", Limit("", "calls", 1), False),
    ],
)
def test_an_unpriced_endpoint_is_refused_only_under_a_dollar_limit_of_its_own(role, limit, refused):
    require_price(Scripted(hold=0), role, [limit])
    if refused:
        with pytest.raises(InputError, match=f"m: no price .* {limit.name} cannot be kept"):
            require_price(Scripted(hold=None), role, [limit])
    else:
        require_price(Scripted(hold=None), role, [limit])


def test_a_pause_does_not_hide_an_error():
    pause, error = Paused(), ValueError()
    assert error_to_raise([pause, error]) is error
    assert error_to_raise([pause]) is pause
