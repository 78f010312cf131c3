"""Python imports this as it starts. It keeps a program that ignores the proxy on this machine."""

import sys

_LOOPBACK = (None, "127.0.0.1", "::1", "localhost")


def _refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if isinstance(host, bytes):
        host = host.decode()
    if host not in _LOOPBACK:
        raise PermissionError(f"a page of the manual may not reach {host}")


sys.addaudithook(_refuse_other_hosts)
