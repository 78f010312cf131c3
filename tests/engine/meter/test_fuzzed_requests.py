"""Any request to the real meter is refused clearly, or goes out as it came, with a hold."""

import json
import tempfile
from copy import deepcopy
from decimal import Decimal
from pathlib import Path

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from evalledger.engine.meter.refusals import Refusal
from evalledger.engine.meter.routes import route_of
from evalledger.engine.providers import known_params
from evalledger.journal.events import Exchange
from support import fuzzing
from support.program_requests import REQUESTS
from support.providers.billing import RATES
from support.simulation.bill import Sale, attempt_in
from support.simulation.connection import Connection
from support.simulation.meter import MeterMember
from support.simulation.schedule import Kind, Run, Step
from support.simulation.world import World

CAPS = (
    *(("max_tokens",), ("max_completion_tokens",), ("max_output_tokens",)),
    *(("generationConfig", "maxOutputTokens"), ("generationConfig", "max_output_tokens")),
    *(("generation_config", "maxOutputTokens"), ("generation_config", "max_output_tokens")),
)
EDITED = (
    *CAPS,
    *(("stream_options", "include_usage"), ("thinking", "budget_tokens")),
    ("reasoning", "max_tokens"),
)
"""All that docs/meter.md says the meter may change."""

WORDS = fuzzing.words_in([*REQUESTS.values(), [list(path) for path in EDITED]])
WORDS |= {
    *known_params.CONTENT,
    "web_search",
    "file",
    "audio",
    "priority",
    "Model",
    "cachedContent",
}
PIECES = (
    *(b" ", b"\n", b"\t", b",", b":", b"{", b"}", b"[", b"]", b'"', b"\\", b"\\u0061", b"\\ud83c"),
    *(b"NaN", b"1e999", b"\xff", b"\xef\xbb\xbf", b'"max_tokens":1,', b'"max_\\u0074okens":9999,'),
    *(b"[" * 5000, b"9" * 5000),
)


def damaged(path, changes, indent, splices):
    text = json.dumps(fuzzing.changed(REQUESTS[path], changes), indent=indent)
    return path, fuzzing.spliced(text.encode(), splices)


paths = st.sampled_from(list(REQUESTS))
indents = st.sampled_from((None, 1))
requests = st.one_of(
    st.builds(damaged, paths, fuzzing.changes(WORDS), indents, st.just([])),
    st.builds(damaged, paths, fuzzing.changes(WORDS), st.none(), st.just([])),
    st.builds(damaged, paths, st.just([]), indents, fuzzing.splices(PIECES)),
    st.tuples(
        paths, st.binary() | fuzzing.json_values(WORDS).map(lambda v: json.dumps(v).encode())
    ),
)


class Sender(MeterMember):
    """Its program sends the given requests, and its provider turns each away unbilled."""

    def __init__(self, folder, requests, max_tokens):
        super().__init__(folder, Kind())
        self._requests = requests
        self.max_tokens = max_tokens
        self.results = []

    async def _run_programs(self, meter, clients):
        for path, data in self._requests:
            sold = len(self.bill.sales)
            connection = Connection(self.server, lambda _: None)
            connection.post(meter.origin + path, {"x-api-key": clients["command"].key}, data)
            await connection.closed.wait()
            self.results.append((connection.response(), self.bill.sales[sold:]))

    async def request(self, method, url, headers, body, timeout, listener):
        self.bill.add(Sale(attempt_in(headers["x-client-request-id"]), body, body, 1, None))
        listener.begin(418, {"content-type": b"application/json"})
        listener.add(b"{}")
        return Exchange(418, {}, "{}")


def without_edits(body):
    body = deepcopy(body)
    for *section, key in EDITED:
        holder = body.get(section[0]) if section else body
        if isinstance(holder, dict):
            holder.pop(key, None)
        if section and holder in (None, {}):
            body.pop(section[0], None)
    return body


def unedited_bytes(data):
    """Of each value that no edit reaches. msgspec would refuse half of a surrogate pair."""
    values = msgspec.json.decode(data.replace(b"\\ud", b"\\u1"), type=dict[str, msgspec.Raw])
    edited = {path[0] for path in EDITED}
    return {key: bytes(value) for key, value in values.items() if key not in edited}


def least_cap(body):
    caps = []
    for *section, key in CAPS:
        holder = body.get(section[0]) if section else body
        if isinstance(holder, dict) and type(holder.get(key)) in (int, float):
            caps.append(holder[key])
    return min(caps)


def check_what_went_out(path, data, sent, entry):
    given, body = json.loads(data), json.loads(sent)
    assert without_edits(body) == without_edits(given)
    if body == given:
        assert sent == data
    assert unedited_bytes(sent) == unedited_bytes(data)

    assert entry.hold > 0
    model = REQUESTS[path].get("model", "gemini-2.5-flash-lite")
    if "embeddings" not in path and body.get("model", model) == model:
        assert entry.hold >= Decimal(least_cap(body)) * Decimal(RATES[model][-1]) * 10**6


@fuzzing.examples(15)
@given(st.lists(requests, min_size=4, max_size=8), st.sampled_from((None, 400)))
def test_a_request_is_refused_clearly_or_goes_out_as_it_came_with_a_hold(requests, max_tokens):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), [])
        sender = Sender(Path(folder) / "meter", requests, max_tokens)
        world.members.append(sender)
        world.take(Step([Run()]))
    for (path, data), ((status, reply, _), sales) in zip(requests, sender.results, strict=True):
        if status == 418:
            (sale,) = sales
            entry = sender.last_seen.entries[sale.attempt]
            check_what_went_out(path, data, sale.request.encode(), entry)
        else:
            assert 400 <= status < 500 and not sales
            message = json.loads(reply)["error"]["message"]
            assert message.startswith("evalledger") and len(message) < 1000


PATH_PIECES = (
    *("/openai", "/anthropic", "/gemini", "/v1", "/v1beta", "/models", "/responses", "/messages"),
    *("/chat/completions", "/input_items", ":generateContent", ":countTokens", "/m", "/", "/.."),
    *(".", "?", "#", "%2f", "@", ":", "\\", " ", "\n", "é"),
)
served = st.sampled_from([*REQUESTS, "/openai/v1/models/a/b", "/openai/v1/responses/r"])
path_splices = fuzzing.splices([piece.encode() for piece in PATH_PIECES])


@fuzzing.examples(60)
@given(st.sampled_from(("POST", "GET", "DELETE", "PUT")), served, path_splices)
def test_a_path_is_refused_or_stays_under_its_upstream(method, path, splices):
    path = fuzzing.spliced(path.encode(), splices).decode(errors="replace")
    try:
        route = route_of(method, path)
    except Refusal as refusal:
        assert refusal.reason == "route"
        return
    assert path.rstrip("/") == f"/{route.service}{route.version}{route.tail}"
    assert route.tail.isascii() and not set(route.tail) & set("?#%\\ \n")
    assert not {"", ".", ".."} & set(route.tail.split("/")[1:])
    assert route.wire is None or method == "POST"
