"""A preset that has a key header of its own, over each format."""

import pytest

from support.builders import CHECK
from support.server import Response

KEY = "the-test-key"
CLAUDE = {"anthropic-version": "2023-06-01", "x-api-key": KEY, "api-key": KEY}


@pytest.mark.parametrize(
    ("wire", "base", "path", "headers"),
    [
        ("anthropic", "", "/anthropic/v1/messages", CLAUDE),
        ("anthropic", "/anthropic/", "/anthropic/v1/messages", CLAUDE),
        ("anthropic", "/gateway/v1/messages", "/gateway/v1/messages", CLAUDE),
        ("openai-responses", "", "/openai/v1/responses", {"api-key": KEY}),
    ],
)
def test_azure_sends_a_formats_own_headers_to_its_own_path(
    project, server, monkeypatch, wire, base, path, headers
):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.handler = lambda _: Response(401)
    model = server.model("x", provider="azure", wire=wire, base_url=server.url + base)
    project.setup(1, models={"m": model}, graders=CHECK).run(code=3)
    (request,) = server.requests
    assert request.path == path and headers.items() <= request.headers.items()
    assert "authorization" not in request.headers
