"""Bedrock and Vertex AI, against what the providers' own SDKs send to the same stand-in."""

from decimal import Decimal

import pytest

from support.launches import meter  # noqa: F401
from support.project import cli, money
from support.server import Response, chat

TOKEN = "T0ken5Hq8Zr2Wx9Lm"
TURNS = [{"role": "user", "content": "Question 0?"}]
CLAUDES_REPLY = {
    "model": "claude-sonnet-4-6",
    "content": [{"type": "text", "text": "42"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1000, "output_tokens": 0},
}
VARIABLES = (
    *("AWS_REGION", "AWS_DEFAULT_REGION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
    *("GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_PROJECT"),
)


@pytest.fixture(autouse=True)
def signed_in(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", TOKEN)
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN)


def hosted(project, provider, name, /, **more):
    model = {"provider": provider, "name": name, "base_url": project.server.url, "max_tokens": 50}
    return project.setup(1, models={"m": model | more}, graders={"ok": {"contains": ["42"]}})


def ask_claude(client, name, **more):
    client.messages.create(model=name, max_tokens=50, messages=TURNS, **more)


def claude_at_runtime(url, name):
    import anthropic

    client = anthropic.AnthropicBedrock(aws_region="us-east-1", base_url=url)
    ask_claude(client, name, extra_headers={"anthropic-beta": "one, two"})


def claude_at_mantle(url, name):
    import anthropic

    ask_claude(anthropic.AnthropicBedrockMantle(base_url=f"{url}/anthropic"), name)


def claude_at_vertex(url, name):
    import anthropic

    place = {"region": "us-east5", "project_id": "p", "base_url": f"{url}/v1"}
    ask_claude(anthropic.AnthropicVertex(access_token=TOKEN, **place), name)


def chat_at_runtime(url, name):
    import openai
    from openai.providers import bedrock

    host = bedrock(endpoint="runtime", region="us-east-1", base_url=f"{url}/openai/v1")
    chats = openai.OpenAI(provider=host).chat.completions
    chats.create(model=name, messages=TURNS, max_completion_tokens=50)


def responses_at_vertex(url, name):
    import openai
    from openai.providers import vertex

    root = f"{url}/v1/projects/p/locations/us-east5/publishers/openai/v1"
    client = openai.OpenAI(provider=vertex(base_url=root, token_provider=lambda: TOKEN))
    client.responses.create(model=name, input=TURNS, max_output_tokens=50)


def gemini_at_vertex(url, name):
    from google import genai
    from google.oauth2.credentials import Credentials

    options = {"base_url": url, "api_version": "v1"}
    place = {"project": "p", "location": "us-east5", "http_options": options}
    client = genai.Client(vertexai=True, credentials=Credentials(TOKEN), **place)
    client.models.generate_content(
        model=name, contents="Question 0?", config={"max_output_tokens": 50}
    )


IN_A_REGION = {"region": "us-east5", "project": "p"}
WITH_BETAS = {"headers": {"anthropic-beta": "one, two"}}
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"


@pytest.mark.parametrize(
    ("provider", "name", "more", "sdk"),
    [
        ("bedrock", "us.anthropic.claude-haiku-4-5-20251001-v1:0", WITH_BETAS, claude_at_runtime),
        ("bedrock", PROFILE, WITH_BETAS | {"wire": "anthropic"}, claude_at_runtime),
        ("bedrock", "anthropic.claude-opus-5", {}, claude_at_mantle),
        ("bedrock", "openai.gpt-oss-120b-1:0", {}, chat_at_runtime),
        ("vertex", "claude-haiku-4-5@20251001", IN_A_REGION, claude_at_vertex),
        ("vertex", "gemini-2.5-flash", IN_A_REGION, gemini_at_vertex),
        ("vertex", "gpt-5.5", IN_A_REGION, responses_at_vertex),
    ],
)
def test_the_path_the_key_and_the_body_are_the_sdks(project, server, provider, name, more, sdk):
    server.handler = lambda request: Response(404, {"error": {"message": "no such model"}})
    hosted(project, provider, name, **more).run(code=3)
    with pytest.raises(Exception, match="no such model"):
        sdk(server.url, name)
    ours, theirs = server.requests
    assert ours.path == theirs.path
    assert ours.headers["authorization"] == theirs.headers["authorization"] == f"Bearer {TOKEN}"
    assert ours.headers.get("anthropic-beta") == theirs.headers.get("anthropic-beta")
    expected = theirs.body
    if "anthropic_version" in expected:
        # The SDK asks for a later version, which takes no temperature and not every model has.
        documented = {"bedrock": "bedrock-2023-05-31", "vertex": "vertex-2023-10-16"}
        expected["anthropic_version"] = documented[provider]
    assert ours.body == expected


def test_a_global_profile_keeps_its_price_whatever_the_reply_calls_the_model(project, server):
    headers = {"x-request-id": "", "x-amzn-RequestId": "aws-1"}
    server.handler = lambda request: Response(body=CLAUDES_REPLY, headers=headers)
    report = hosted(project, "bedrock", "global.anthropic.claude-sonnet-4-6").run()
    assert report["scores"][0]["passed"] == 1 and "price" not in str(report["warnings"])
    assert money(project.json("spend")) == [Decimal("0.003"), 0, 0]
    assert '"request_id":"aws-1"' in project.text("log", "--json")
    project.text("verify")


def test_another_token_or_project_in_the_environment_buys_nothing(project, server, monkeypatch):
    server.handler = lambda request: Response(body=CLAUDES_REPLY)
    monkeypatch.setenv("CLOUD_ML_REGION", "europe-west1")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "mine")
    hosted(project, "vertex", "claude-sonnet-4-6").run()
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "yours")
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN[::-1])
    project.run()
    [request] = server.requests
    assert request.path.startswith("/v1/projects/mine/locations/europe-west1/")
    assert money(project.json("spend")) == [Decimal("0.0033"), 0, 0]


def test_a_rehearsal_is_priced_in_the_models_region(project):
    def cost(region):
        hosted(project, "vertex", "claude-sonnet-4-6", region=region)
        report = project.run("--simulate", "--journal", project.folder / region)
        return Decimal(report["spend"]["settled_usd"])

    assert cost("us-east5") == cost("global") * Decimal("1.1") > 0


@pytest.mark.parametrize(
    ("provider", "name", "more", "said"),
    [
        ("bedrock", "us.amazon.nova-pro-v1:0", {}, "OpenAI-compatible gateway"),
        ("bedrock", "claude-sonnet-4-6", {}, "ids name the maker"),
        ("bedrock", PROFILE, {}, "Add wire: anthropic"),
        ("bedrock", "anthropic.claude-opus-5", {"region": "a.example/"}, "is no region"),
        ("bedrock", "anthropic.claude-opus-5", {"project": "p"}, "no effect with bedrock"),
        ("vertex", "llama-4-scout", {}, "Put its publisher in front"),
        ("vertex", "text-embedding-005", {}, "predict format"),
        ("openai", "gpt-5.5", {"region": "eu"}, "no effect with openai"),
    ],
)
def test_what_cannot_be_called_is_refused_by_the_plan(project, provider, name, more, said):
    hosted(project, provider, name, base_url=None, **more)
    assert said in " ".join(cli("plan", project.file, code=2).stderr.split())


def test_an_unknown_price_and_a_missing_token_are_refused(project, monkeypatch):
    hosted(project, "vertex", "gemini-3.5-flash", **IN_A_REGION)
    assert "no price is known" in project.refused("--limit-usd", 1)
    monkeypatch.delenv("GOOGLE_OAUTH_ACCESS_TOKEN")
    assert "api_key_command: [gcloud" in project.refused()


def test_the_meter_relays_what_needs_no_translating(project, server, meter, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN)
    server.handler = lambda request: chat("42")
    names = {
        "chat": ("bedrock", "openai.gpt-oss-120b-1:0"),
        "anthropic": ("bedrock", "us.anthropic.claude-opus-5"),
        "gemini": ("vertex", "gemini-2.5-flash"),
        "claude": ("vertex", "claude-opus-5"),
    }
    models = {}
    for key, (provider, name) in names.items():
        models[key] = {"provider": provider, "name": name, "base_url": server.url}
        models[key] |= IN_A_REGION if provider == "vertex" else {}
    project.setup(1, models=models, arms=None, graders=None)
    with meter.launch("--file", project.file) as launch:
        for format in ("chat", "anthropic", "gemini"):
            launch.ask(format, model=names[format][1])
        refused = launch.ask("anthropic", model="claude-opus-5")
    assert refused.status == 400 and "from a prompted arm" in refused.message
    assert [each.path for each in server.requests] == [
        "/openai/v1/chat/completions",
        "/anthropic/v1/messages",
        "/v1/projects/p/locations/us-east5/publishers/google/models/gemini-2.5-flash"
        ":generateContent",
    ]
    keys = [
        each.headers.get("authorization") or each.headers["x-api-key"] for each in server.requests
    ]
    assert keys == [f"Bearer {TOKEN}", TOKEN, f"Bearer {TOKEN}"]
