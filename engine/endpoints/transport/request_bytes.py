"""A request as HTTP/1.1 writes it."""

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from typing import cast

import httpx

_TOKEN = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_USUALLY_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS", "TRACE")


def request_bytes(request: httpx.Request, forwarded_by: httpx.Proxy | None) -> bytes:
    """Raises ValueError if it cannot be written. No message shows a value, which may be a key."""
    url = request.url
    host = url.netloc
    target = url.raw_path
    headers: dict[bytes, bytes] = {}
    for name, value in request.headers.raw:
        name = name.lower()
        headers[name] = headers[name] + b", " + value if name in headers else value
    if url.userinfo:
        if b"authorization" in headers:
            raise ValueError("it has an Authorization header, and credentials in its URL too")
        headers[b"authorization"] = _basic(f"{url.username}:{url.password}".encode("latin-1"))
    if forwarded_by:
        target = b"http://" + host + target
        headers |= _headers_for(forwarded_by)

    # Only the body itself may say where the request ends.
    body = b"".join(cast(httpx.SyncByteStream, request.stream))
    headers.pop(b"transfer-encoding", None)
    headers.pop(b"content-length", None)
    if body or request.method not in _USUALLY_WITHOUT_BODY:
        headers[b"content-length"] = b"%d" % len(body)
    return _head(request.method.encode(), target, {b"host": host} | headers) + body


def tunnel_request_bytes(url: httpx.URL, proxy: httpx.Proxy) -> bytes:
    host = b"[%b]" % url.raw_host if b":" in url.raw_host else url.raw_host
    target = b"%b:%d" % (host, port_of(url))
    headers = {b"host": target, b"user-agent": b"evalledger"}
    return _head(b"CONNECT", target, headers | _headers_for(proxy))


def port_of(url: httpx.URL) -> int:
    if url.port is not None:
        return url.port
    return 443 if url.scheme == "https" else 80


def _headers_for(proxy: httpx.Proxy) -> dict[bytes, bytes]:
    if proxy.raw_auth is None:
        return {}
    return {b"proxy-authorization": _basic(b":".join(proxy.raw_auth))}


def _basic(name_and_password: bytes) -> bytes:
    return b"Basic " + b64encode(name_and_password)


def _head(method: bytes, target: bytes, headers: Mapping[bytes, bytes]) -> bytes:
    if not _TOKEN.fullmatch(method):
        raise ValueError("its method is not valid")
    lines = [b"%b %b HTTP/1.1" % (method, target)]
    lines += map(_header_line, headers.keys(), headers.values())
    return b"\r\n".join(lines) + b"\r\n\r\n"


@lru_cache
def _header_line(name: bytes, value: bytes) -> bytes:
    if not _TOKEN.fullmatch(name):
        raise ValueError("the name of one of its headers is not valid")
    if _CONTROL_CHARACTER.search(value):
        raise ValueError(f"its {name.decode()} header has a line break or control character")
    return name + b": " + value
