"""Addresses and keys are only worked out here. Nothing is sent."""

import msgspec
import pytest

from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import InputError, Place
from evalledger.engine.experiment.settings import ModelSettings
from evalledger.engine.meter.routes import route_of
from evalledger.engine.meter.upstreams import Upstreams

PATHS = {
    "openai": "/openai/v1/chat/completions",
    "anthropic": "/anthropic/v1/messages",
    "gemini": "/gemini/v1/models/m:generateContent",
}
HOST = "http://gateway.test"
TOKEN = "T0ken5Hq8Zr2Wx9Lm"


def upstreams(variables=None, **entries):
    models = msgspec.convert(entries, dict[str, ModelSettings])
    return Upstreams(Place(keys=("models",)), models, variables or {}, Secrets())


def url_of(found, service, model="m", query=""):
    return found.find(service, model).url_of(route_of("POST", PATHS[service]), query)


def test_with_no_address_a_call_goes_to_its_providers_own():
    assert [url_of(upstreams(), service) for service in PATHS] == [
        "https://api.openai.com/v1/chat/completions",
        "https://api.anthropic.com/v1/messages",
        "https://generativelanguage.googleapis.com/v1/models/m:generateContent",
    ]


@pytest.mark.parametrize(
    ("service", "variable", "path", "expected"),
    [
        ("openai", "OPENAI_BASE_URL", "/team/v1/", "/team/v1/chat/completions"),
        ("openai", "OPENAI_API_BASE", "/v1/chat/completions", "/v1/chat/completions"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/team", "/team/v1/messages"),
        ("anthropic", "ANTHROPIC_API_URL", "/v1", "/v1/messages"),
        ("anthropic", "ANTHROPIC_API_BASE", "/v1/messages", "/v1/messages"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "/", "/v1/models/m:generateContent"),
        ("gemini", "GEMINI_API_BASE", "/v1beta", "/v1/models/m:generateContent"),
    ],
)
def test_each_variable_gives_an_address(service, variable, path, expected):
    assert url_of(upstreams({variable: f" {HOST}{path} "}), service) == HOST + expected


def test_the_usual_variable_wins_and_its_query_is_kept():
    found = upstreams({"OPENAI_API_BASE": "http://old.test", "OPENAI_BASE_URL": f"{HOST}?v=1"})
    assert url_of(found, "openai", query="beta=true") == f"{HOST}/chat/completions?v=1&beta=true"


@pytest.mark.parametrize("address", ["localhost:8080", "http://me:secret@gateway.test"])
def test_a_wrong_address_is_refused_under_its_variables_name(address):
    with pytest.raises(InputError, match="OPENAI_BASE_URL") as raised:
        upstreams({"OPENAI_BASE_URL": address})
    assert address not in str(raised.value)


@pytest.mark.parametrize(
    ("address", "provider"),
    [
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://mine.openai.azure.com/openai/v1", "azure"),
        (HOST, "openai"),
    ],
)
def test_an_sdk_that_is_pointed_at_another_provider_gets_that_ones_prices(address, provider):
    found = upstreams({"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "key"})
    assert (found.find("openai", "m").provider, found.find("openai", "m").key) == (provider, "key")
    assert url_of(found, "openai") == f"{address.rstrip('/')}/chat/completions"


@pytest.mark.parametrize(
    ("service", "variable", "header"),
    [
        ("openai", "OPENAI_API_KEY", {"authorization": "Bearer key"}),
        ("openai", "CODEX_API_KEY", {"authorization": "Bearer key"}),
        ("anthropic", "ANTHROPIC_API_KEY", {"x-api-key": "key"}),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", {"authorization": "Bearer key"}),
        ("gemini", "GEMINI_API_KEY", {"x-goog-api-key": "key"}),
        ("gemini", "GOOGLE_API_KEY", {"x-goog-api-key": "key"}),
    ],
)
def test_each_variable_gives_a_key(service, variable, header):
    assert upstreams({variable: "key\n"}).find(service, "m").headers == header


def test_an_entry_with_no_address_uses_its_providers_variable():
    entry = {"provider": "openai-responses", "name": "m"}
    found = upstreams({"OPENAI_BASE_URL": HOST}, mine=entry)
    assert url_of(found, "openai") == f"{HOST}/chat/completions"
    assert (found.find("openai", "m").name, found.find("openai", "other").name) == ("mine", "other")


def test_an_entrys_variables_may_be_those_of_dot_env_and_its_secrets_are_kept_from_the_program():
    entry = {
        "provider": "openai",
        "name": "m",
        "base_url": "${WHERE}/v1?key=${URL_KEY}",
        "headers": {"Authorization": "Bearer ${GATEWAY}", "X-Team": "${TEAM}"},
    }
    variables = {"WHERE": HOST, "URL_KEY": "k", "GATEWAY": TOKEN, "TEAM": "tea"}
    found = upstreams(variables | {"OPENAI_API_KEY": "none"}, mine=entry)
    upstream = found.find("openai", "m")
    assert url_of(found, "openai") == f"{HOST}/v1/chat/completions?key=k"
    assert upstream.headers == {"authorization": f"Bearer {TOKEN}", "x-team": "tea"}
    assert upstream.secrets == [TOKEN.encode()]
    assert found.key_variables & set(variables) == {"URL_KEY", "GATEWAY"}
    with pytest.raises(InputError, match="WHERE is not set"):
        url_of(upstreams(mine=entry), "openai")


def test_two_entries_of_one_name_must_agree_on_where_it_is_and_what_it_costs():
    entry = {"provider": "openai", "name": "m"}
    upstreams(one=entry, two=entry | {"provider": "openai-responses", "max_tokens": 5})
    with pytest.raises(InputError, match='"one" are both named "m", but differ in base_url'):
        upstreams(one=entry, two=entry | {"base_url": HOST})


def test_a_list_of_models_comes_from_the_file_if_the_environment_has_no_key():
    entry = {"provider": "openai", "name": "m", "base_url": HOST}
    assert url_of(upstreams(mine=entry), "openai", model=None).startswith(HOST)
    with_key = upstreams({"OPENAI_API_KEY": "key"}, mine=entry)
    assert url_of(with_key, "openai", model=None).startswith("https://api.openai.com")


@pytest.mark.parametrize("asked", ["mine.gguf", "models/mine.gguf"])
def test_an_entry_is_found_with_or_without_models_before_its_name(asked):
    found = upstreams(local={"provider": "openai", "name": "models/mine.gguf", "base_url": HOST})
    assert url_of(found, "openai", asked) == f"{HOST}/chat/completions"
