"""No request can be sent whose worst case is above its hold without a warning in the plan.

The oracle is a provider that bills the most that it could for the text that it is sent. Each param
below carries its own effect on that bill, from the providers' documentation.
"""

import json
from dataclasses import dataclass
from decimal import Decimal
from math import inf

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evalledger.engine.endpoints.models.model import ModelEndpoint
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import InputError, Place
from evalledger.engine.experiment.settings import ModelSettings, Settings
from evalledger.engine.experiment.validation import validate
from evalledger.engine.providers.wire import Message
from evalledger.engine.runner.planning.hold_notices import about_holds
from evalledger.journal.prices import Price, Rates, Tariff

WIRES = ("openai-chat", "openai-responses", "anthropic", "gemini")
INPUT_RATE, OUTPUT_RATE, SEARCH_FEE = 1, 10, 5000  # In picodollars.


def tariff(times, **tier):
    rates = [rate * times * 10**6 for rate in (INPUT_RATE, OUTPUT_RATE, 0, 0, 0)]
    return Tariff(Rates(*rates), tier=tier)


TARIFFS = (tariff(1), tariff(2, service_tier="priority"), tariff(6, speed="fast"))
PRICE = Price(TARIFFS, "table", "table:m", search_fee=SEARCH_FEE)


def endpoint_of(wire, params, name="m", **more):
    model = ModelSettings(
        provider="openai-compatible",
        base_url="http://127.0.0.1:1",
        wire=wire,
        name=name,
        max_tokens=50,
        structured=True,
        params=params,
        **more,
    )
    validate(None, Settings(models={"m": model}))
    return ModelEndpoint(Place(), "m", model, PRICE, Secrets())


@dataclass
class Bill:
    wire: str
    input: float
    cap: float
    beyond_cap: float = 0
    outputs: float = 1
    times: float = 1
    hidden_prompt: int = 0

    @property
    def most(self):
        output = (self.cap + self.beyond_cap) * self.outputs
        return self.times * ((self.input + self.hidden_prompt) * INPUT_RATE + output * OUTPUT_RATE)


def whole(value):
    """A server may read anything but a positive whole number as "no limit"."""
    return value if type(value) in (int, float) and value >= 1 else inf


def free(bill, value):
    pass


def cap(bill, value):
    bill.cap = max(bill.cap, whole(value))


def outputs(bill, value):
    if value is not None:
        bill.outputs = max(bill.outputs, whole(value))


def thinks(bill, value):
    if bill.wire == "openai-chat" and whole(value) < inf:
        bill.beyond_cap = max(bill.beyond_cap, value)


def predicts(bill, value):
    bill.cap += len(value["content"]) if value else 0


def tier(bill, value):
    rates = {"priority": 2, "fast": 6, "ultrafast": 12}
    bill.times = max(bill.times, rates.get(str(value).lower(), 1))


def boundless(bill, value):
    if value is not None and value is not False:
        bill.input = inf


TOOLS = [
    ({"type": "function", "function": {"name": "f"}}, 0),
    ({"name": "f", "input_schema": {}}, 0),
    ({"functionDeclarations": [{"name": "f"}]}, 0),
    ({"type": "bash_20250124", "name": "bash"}, 325),
    ({"type": "computer_20251124", "name": "computer"}, 4600),
    ({"type": "browser_toolset_20260801"}, 6700),
    ({"type": "web_search_20250305", "name": "web_search", "max_uses": 1}, inf),
    ({"type": "code_interpreter"}, inf),
    ({"google_search": {}}, inf),
    ({"urlContext": {}}, inf),
]


def tools(bill, value):
    for tool in value or ():
        bill.input += next(tokens for known, tokens in TOOLS if known == tool)
    if value and bill.wire == "anthropic":
        bill.hidden_prompt = 804


NUMBERS = st.sampled_from([1, 3, 40, 4000, 4000.0, 0, -1, None, "4000", True])
SWITCHES = st.sampled_from([True, False, None, {}, "id_1", {"id": "1"}, [{"id": "web"}]])
PARAMS = {
    **dict.fromkeys(["temperature", "top_k", "seed", "repeat_penalty"], (NUMBERS, free)),
    **dict.fromkeys(["max_tokens", "max_output_tokens", "max_new_tokens"], (NUMBERS, cap)),
    **dict.fromkeys(["num_predict", "max_gen_len"], (NUMBERS, cap)),
    **dict.fromkeys(["n", "candidate_count", "num_return_sequences"], (NUMBERS, outputs)),
    "length_of_next_year": (st.sampled_from([4000, 4000.0, 0, -1]), cap),
    "thinking_budget": (NUMBERS, thinks),
    "prediction": (st.just({"type": "content", "content": "x" * 900}), predicts),
    "service_tier": (st.sampled_from(["auto", "flex", "PRIORITY", "ultrafast"]), tier),
    "speed": (st.sampled_from(["standard", "fast"]), tier),
    "tools": (st.lists(st.sampled_from([tool for tool, _ in TOOLS]), max_size=2), tools),
    **dict.fromkeys(
        [
            "previous_response_id",
            "conversation",
            "cached_content",
            "web_search_options",
            "plugins",
            "mcp_servers",
            "container",
            "fallbacks",
            "compaction",
            "audio",
            "preset",
            "a_feature_of_next_year",
        ],
        (SWITCHES, boundless),
    ),
}
SECTIONS = ["generation_config", "extra_body", "options"]


def camel(name):
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


EFFECTS = {spelled: PARAMS[name][1] for name in PARAMS for spelled in (name, camel(name))}


def spelled(name):
    return st.sampled_from([name, camel(name)])


def objects(pairs):
    return st.lists(pairs, max_size=3).map(dict)


PLAIN = st.one_of([st.tuples(spelled(name), values) for name, (values, _) in PARAMS.items()])
SECTION = st.tuples(
    st.sampled_from(SECTIONS).flatmap(spelled),
    objects(PLAIN) | st.sampled_from([None, {}, [], "", 0]),
)


def worst_case(wire, text):
    body = json.loads(text)
    config = body.get("generationConfig") if wire == "gemini" else body
    names = {"openai-responses": "max_output_tokens", "gemini": "maxOutputTokens"}
    own_cap = config.get(names.get(wire, "max_tokens")) if isinstance(config, dict) else None
    bill = Bill(wire, input=len(text.encode()), cap=whole(own_cap))

    def apply(section):
        for key, value in section.items():
            if key in EFFECTS:
                EFFECTS[key](bill, value)
            elif isinstance(value, dict):
                apply(value)

    apply(body)
    return bill.most


@settings(max_examples=400)
@given(st.sampled_from(WIRES), objects(PLAIN | SECTION), st.booleans())
@example("gemini", {"generationConfig": None}, False)
@example("gemini", {"generation_config": {}, "temperature": 1}, True)
@example("gemini", {"generationConfig": []}, False)
def test_a_request_is_refused_or_warned_of_or_within_its_hold(wire, params, as_judge):
    try:
        endpoint = endpoint_of(wire, params)
    except InputError:
        return
    schema = {"type": "object"} if as_judge else None
    request = endpoint.request([Message.of_text("user", "Où?")], schema)
    warned = any("max_usd" in notice.message for notice in about_holds(endpoint, False))
    assert warned or worst_case(wire, request.text) <= endpoint.hold(request).usd


@pytest.mark.parametrize("key", ["generationConfig", "generation_config"])
@pytest.mark.parametrize("empty", [None, {}])
def test_an_empty_section_leaves_the_cap_and_the_other_settings(key, empty):
    endpoint = endpoint_of("gemini", {"temperature": 1, key: empty})
    body = json.loads(endpoint.request([]).text)
    assert body["generationConfig"] == {"maxOutputTokens": 50, "temperature": 1}
    assert not endpoint.usd_doubts


@pytest.mark.parametrize("value", ["none", [], False, 0])
def test_a_section_that_is_no_object_is_refused(value):
    with pytest.raises(InputError, match=r"params\.generationConfig: .* output cap"):
        endpoint_of("gemini", {"generationConfig": value})


def test_a_search_is_held_at_one_fee_more_than_its_tokens_or_else_at_max_usd():
    def hold(name, **more):
        endpoint = endpoint_of("openai-chat", {}, name, **more)
        return endpoint.hold(endpoint.assumed_request(100)).usd

    tokens = (100 + 128) * INPUT_RATE + 50 * OUTPUT_RATE
    assert hold("m:online") == hold("m", price="gpt-5-search-api") == tokens + SEARCH_FEE
    assert hold("m:online", max_usd=Decimal("0.4")) == 4 * 10**11
    assert hold("m:online", max_usd=Decimal(0)) == hold("m", max_usd=Decimal("0.4")) == tokens


@pytest.mark.parametrize(("wire", "covered"), [("openai-responses", True), ("openai-chat", False)])
def test_a_hold_covers_xais_fee_for_a_prompt_that_it_turns_away(wire, covered):
    model = ModelSettings(provider="xai", wire=wire, name="grok-4-fast-non-reasoning")
    endpoint = ModelEndpoint(Place(), "m", model, PRICE, Secrets())
    assert (endpoint.least_hold.usd == 5 * 10**10) == covered


@pytest.mark.parametrize(
    ("name", "doubted"),
    [
        *((name, False) for name in ("disable_search", "no-log", "verbose", "use_cache")),
        *((name, True) for name in ("disable_limit", "enable_lookup")),
    ],
)
def test_a_switch_that_can_add_nothing_is_not_doubted(name, doubted):
    assert bool(endpoint_of("openai-chat", {name: True}).usd_doubts) == doubted
