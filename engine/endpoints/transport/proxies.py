"""The proxy and the certificates that the environment gives for a server.

A setting that cannot work is an error only for a server that it applies to. No message shows a
proxy's URL, which may hold a password.
"""

import ipaddress
import os
import re
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from ...errors import InputError
from ..variables import from_files, with_source

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR")
"""The first that is set is used, and those of `.env` come last."""
# A name, or an address of either version.
_HOST = re.compile(r"[\w.:-]+")
_END_OF_HOST = re.compile(r"[/?#]")
# As in http:/proxy and https//proxy, which would pass for a host named "http".
_MISTYPED_SCHEME = re.compile(r"https?:?[/\\]")
_PORTS = range(1, 65536)


def proxy_for(scheme: str, host: str) -> str | None:
    """`host` has its port, if the URL gave one."""
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    kind = _kind_for(scheme, proxies)
    given = proxies.get(kind, "").strip()
    if not given or proxy_bypass(host) or _is_in_listed_network(host, proxies.get("no", "")):
        return None
    proxy = given if "://" in given else f"http://{given}"
    problem = _problem_with(proxy)
    if problem is None:
        return proxy
    raise InputError(
        f"{_source_of(kind)} {problem}. Set {scheme.upper()}_PROXY to an HTTP proxy, such as "
        "http://proxy.example:3128, or list the server in NO_PROXY."
    )


def source_of_proxy(scheme: str) -> str:
    from urllib.request import getproxies

    return _source_of(_kind_for(scheme, getproxies()))


def _kind_for(scheme: str, proxies: dict[str, str]) -> str:
    return scheme if proxies.get(scheme) else "all"


def _is_in_listed_network(host: str, no_proxy: str) -> bool:
    """urllib compares only names, and so misses `10.0.0.0/8` and `::1`."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):  # One or the other is a name.
            address = ipaddress.ip_address(urlsplit(f"//{host}").hostname or "")
            if address in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _problem_with(proxy: str) -> str | None:
    import httpx

    scheme, _, rest = proxy.lower().partition("://")
    if scheme.startswith("socks"):
        return "names a SOCKS proxy, which evalledger cannot use"
    if scheme not in ("http", "https") or _MISTYPED_SCHEME.match(rest):
        return "does not start with http:// or https://"
    if _END_OF_HOST.search(rest.rpartition("@")[0]):
        return "has a /, ? or # in its password, which must be percent-encoded"
    with suppress(ValueError, httpx.InvalidURL):
        url = httpx.URL(proxy)
        if _HOST.fullmatch(url.host) and (url.port is None or url.port in _PORTS):
            return None
    return "is not a valid URL"


def _source_of(kind: str) -> str:
    lower_case = f"{kind}_proxy"
    if lower_case in list(os.environ):  # It is the one that counts, if there are two.
        return with_source(lower_case)
    for name in os.environ:
        if name.lower() == lower_case:
            return with_source(name)
    return "The system's proxy setting"


def needs_certificates(scheme: str, proxy: str | None) -> bool:
    return scheme == "https" or (proxy or "").lower().startswith("https:")


def own_certificates() -> ssl.SSLContext | None:
    """None unless a variable names some."""
    only_in_env_file = from_files()
    for variable in sorted(_CERTIFICATE_VARIABLES, key=lambda name: name in only_in_env_file):
        path = os.environ.get(variable)
        if not path:
            continue
        try:
            return _trusting(variable, path)
        except ssl.SSLError:
            problem = "holds no certificate in PEM form"
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        way_out = "take it out" if variable in only_in_env_file else "unset it"
        raise InputError(
            f'{with_source(variable)} names "{path}", which {problem}. Correct it, or {way_out}.'
        )
    return None


def _trusting(variable: str, path: str) -> ssl.SSLContext:
    if variable == "SSL_CERT_DIR":
        # It may list several. OpenSSL looks in them only when it meets a server.
        if not any(map(os.path.isdir, path.split(os.pathsep))):
            os.listdir(path)  # For the system's reason.
        return ssl.create_default_context(capath=path)
    if variable == "REQUESTS_CA_BUNDLE" and os.path.isdir(path):
        return ssl.create_default_context(capath=path)
    return ssl.create_default_context(cafile=path)
