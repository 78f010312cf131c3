"""Proxy and certificate settings. Nothing here connects to the hosts that it names."""

import pytest
import trustme

from evalledger.engine import InputError
from evalledger.engine.endpoints.transport.network import require_usable_route
from evalledger.engine.endpoints.transport.proxies import own_certificates, proxy_for
from support.builders import CHECK

SOCKS = "socks5://me:hunter2@127.0.0.1:1080"


@pytest.fixture
def environment(monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    return set_all


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("ALL_PROXY", SOCKS, "SOCKS"),
        ("all_proxy", "socks://localhost:1080/", "SOCKS"),
        ("https_proxy", "SOCKS5H://localhost", "SOCKS"),
        ("HTTPS_PROXY", "socks4a://localhost:9050", "SOCKS"),
        ("HTTPS_PROXY", "htp://me:hunter2@proxy:3128", "http://"),
        ("HTTPS_PROXY", '"http://proxy:3128"', "HTTPS_PROXY"),
        ("HTTPS_PROXY", "http:/proxy:3128", "does not start with"),
        ("HTTPS_PROXY", "https//proxy:3128", "does not start with"),
        ("HTTPS_PROXY", "http://", "not a valid URL"),
        ("HTTPS_PROXY", "http://:3128", "not a valid URL"),
        ("HTTPS_PROXY", "http://proxy:port", "not a valid URL"),
        ("HTTPS_PROXY", "http://proxy:99999", "not a valid URL"),
        ("HTTPS_PROXY", "http://my proxy:3128", "not a valid URL"),
        ("HTTPS_PROXY", "http://[::1:3128", "not a valid URL"),
        ("HTTPS_PROXY", "http://${PROXY_HOST}:3128", "not a valid URL"),
        ("HTTPS_PROXY", "http://999.1.1.1:3128", "not a valid URL"),
        ("HTTPS_PROXY", "http://me:12#hunter2@proxy:3128", "percent-encoded"),
        ("HTTPS_PROXY", "http://me:hunter2/x@proxy:3128", "percent-encoded"),
    ],
)
def test_a_proxy_that_cannot_work_is_refused_by_its_variable(environment, variable, value, cause):
    environment(**{variable: value})
    with pytest.raises(InputError, match=f"^{variable} ") as refusal:
        proxy_for("https", "api.example")
    assert cause in str(refusal.value) and "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("variables", "host", "proxy"),
    [
        ({"HTTPS_PROXY": "http://proxy:3128/"}, "api.example", "http://proxy:3128/"),
        ({"https_proxy": "proxy:3128 "}, "api.example", "http://proxy:3128"),
        ({"https_proxy": "http://a%2Fb:p@ss@[::1]:8"}, "api.example", "http://a%2Fb:p@ss@[::1]:8"),
        ({"all_proxy": ""}, "api.example", None),
        ({"NO_PROXY": "*"}, "api.example", None),
        ({"NO_PROXY": "localhost, .example"}, "api.example:8443", None),
        ({"no_proxy": "localhost,127.0.0.0/8"}, "127.0.0.1:8080", None),
        ({"no_proxy": "localhost,::1"}, "[::1]:8080", None),
    ],
)
def test_a_socks_proxy_that_would_not_be_used_is_no_error(environment, variables, host, proxy):
    environment(ALL_PROXY=SOCKS, **variables)
    assert proxy_for("https", host) == proxy


@pytest.mark.parametrize(
    "variables", [{"HTTP_PROXY": "proxy:3128"}, {"NO_PROXY": "10.0.0.0/8,other.example"}]
)
def test_a_setting_for_other_servers_does_not_excuse_it(environment, variables):
    environment(ALL_PROXY=SOCKS, **variables)
    with pytest.raises(InputError, match="SOCKS"):
        proxy_for("https", "127.0.0.1")


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"])
@pytest.mark.parametrize("content", [None, "", "not a certificate"])
def test_bad_certificates_are_refused_only_for_https(environment, tmp_path, variable, content):
    if content is not None:
        (tmp_path / "ca.pem").write_text(content)
    environment(**{variable: tmp_path / "ca.pem"})
    require_usable_route("http://api.example/v1")
    with pytest.raises(InputError, match=rf"{variable} names .*ca\.pem"):
        require_usable_route("https://api.example/v1")


def test_only_the_certificates_that_count_are_checked(environment, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    environment(SSL_CERT_FILE="", REQUESTS_CA_BUNDLE=tmp_path / "ca.pem", SSL_CERT_DIR="/missing")
    assert len(own_certificates().get_ca_certs()) == 1


def test_a_job_behind_a_socks_proxy_is_refused_before_there_is_a_journal(project, environment):
    environment(ALL_PROXY=SOCKS)
    url = project.server.url
    job = {"submit": {"url": url}, "poll": {"url": url}, "id": "id", "status": "s", "done": ["ok"]}
    project.setup(1, arms={"a": {"job": job | {"answer": "a"}, "max_usd": 1}}, graders=CHECK)
    assert "ALL_PROXY names a SOCKS proxy" in project.refused()
    assert not project.journal.exists()
