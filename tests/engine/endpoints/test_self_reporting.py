from decimal import Decimal

import pytest

from evalledger.engine.endpoints.command import CommandEndpoint
from evalledger.engine.endpoints.endpoint import Hold
from evalledger.engine.endpoints.self_reporting import BookedAs
from evalledger.engine.errors import Place
from evalledger.engine.experiment.settings import ArmSettings
from evalledger.engine.providers.wire import Message


def command(folder, **settings):
    return CommandEndpoint(Place(), ArmSettings(command=["cat"], **settings), BookedAs("a"), folder)


@pytest.mark.parametrize(
    ("settings", "hold"),
    [
        ({"max_usd": Decimal("0.5"), "max_tokens": 700}, Hold(500_000_000_000, 700)),
        ({"max_usd": Decimal(0)}, Hold(0, 0)),
        ({}, Hold(None, 0)),
    ],
)
def test_the_hold_is_what_the_user_states_whatever_the_request(tmp_path, settings, hold):
    endpoint = command(tmp_path, **settings)
    assert endpoint.hold(endpoint.request([Message.of_text("user", "x" * 5000)])) == hold


def test_speakers_are_named_only_in_a_conversation(tmp_path):
    turns = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Hello")]
    messages = [Message.of_text(*turn) for turn in turns]
    request = command(tmp_path).request
    assert request(messages[:2]).text == "Be brief\n\nHi"
    assert request(messages).text == "system: Be brief\n\nuser: Hi\n\nassistant: Hello"
