"""Connections, proxies, certificates and the bound on a reply's size."""

import socket
import ssl

import pytest
import trustme

from support.builders import CHECK
from support.server import Response, Server


def test_a_refused_connection_is_void(project, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = server.model(
            "arm", attempts=1, base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}"
        )
        assert (
            project.setup(1, models={"m": model}, graders=CHECK).run(code=4)["spend"]["attempts"][
                "void"
            ]
            == 1
        )


def test_a_huge_reply_is_refused(project, server):
    server.handler = lambda request: Response(body="x" * (33 << 20))
    project.setup(1, models={"m": server.model("arm", attempts=1)}, graders=CHECK).run(code=4)
    assert "32 MB" in project.text("show", "c0")


def test_proxy_variables_are_honoured(project, server, monkeypatch):
    proxy = Server()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    project.setup(1, graders=CHECK).run()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    project.edit(repeats=2).run()
    proxy.close()
    assert [r.path for r in proxy.requests] == [f"{server.url}/v1/chat/completions"] and len(
        server.requests
    ) == 1


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority_is_trusted_only_when_its_variable_names_it(
    project, monkeypatch, variable
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(project.folder / "ca.pem")
    secure = Server(context)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    project.setup(1, models={"m": secure.model("arm", attempts=1)}, graders=CHECK)
    assert project.run(code=4)["spend"]["attempts"]["void"] == 1
    monkeypatch.setenv(variable, str(project.folder / "ca.pem"))
    assert project.run()["scores"][0]["passed"] == 1
    secure.close()


def test_a_request_names_its_host_and_its_length_in_bytes(project, server):
    project.setup([{"question": "Café?"}], graders=CHECK).run()
    (request,) = server.requests
    assert request.headers["host"] == server.url.removeprefix("http://")
    assert request.headers["content-length"] == str(len(request.raw.encode()))
    assert "transfer-encoding" not in request.headers


def test_a_socks_proxy_is_refused_before_there_is_a_journal(project, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1080")
    assert "ALL_PROXY names a SOCKS proxy" in project.setup(1, graders=CHECK).refused()
    assert not project.journal.exists()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert project.run()["scores"][0]["passed"] == 1
