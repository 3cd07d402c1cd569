"""Web requests that a public server cannot steer into the user's own network."""

import ipaddress
import os
import socket
from functools import cache

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import parse_url

_OWN_HOSTS = "KERASOCR_TRUSTED_HOSTS"  # a variable of the environment, with commas between hosts
_TIMEOUT = 60  # seconds of silence; a server may need long to open a large master file


class PrivateAddressError(Exception):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"a public server may not lead to {host[:255]!r}, which has a private address; "
            f"if you trust that host, add it to {_OWN_HOSTS}"
        )


def get(url: str, trusted: bool) -> tuple[requests.Response, bool]:
    """Start a download, and tell whether the addresses in its answer can be trusted.

    Only a `trusted` URL may lead to a loopback, private or link-local address. Trust ends at the
    first public server, even if that only redirects.
    """
    for _ in range(requests.models.DEFAULT_REDIRECT_LIMIT):
        host = (parse_url(url).host or "").strip("[]")
        if not _is_listed(host):
            private = list(map(_is_private, _addresses(host)))
            if any(private) and not trusted:
                raise PrivateAddressError(host)
            trusted = any(private) and all(private)
        session = _session(os.getpid(), trusted)
        response = session.get(url, stream=True, timeout=_TIMEOUT, allow_redirects=False)
        if response.next is None:
            return response, trusted
        url = str(response.next.url)
    raise requests.TooManyRedirects


def _is_listed(host: str) -> bool:
    return host in os.environ.get(_OWN_HOSTS, "").lower().replace(",", " ").split()


def _addresses(host: str) -> list[str]:
    try:
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None)]
    except socket.gaierror:  # a proxy may still know the host
        return []


def _is_private(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    return not (getattr(parsed, "ipv4_mapped", None) or parsed).is_global


@cache
def _session(process: int, private: bool) -> requests.Session:
    """Return a session that talks only to private addresses, or only to public ones.

    It checks each direct connection, because a second lookup of a host can give another address.
    Each process has its own, since a forked one must not share open connections.
    """

    class Connection(HTTPConnection):
        def connect(self) -> None:
            super().connect()
            assert self.sock
            if _is_private(self.sock.getpeername()[0]) != private and not _is_listed(self.host):
                self.close()
                raise PrivateAddressError(self.host)

    class SecureConnection(Connection, HTTPSConnection):
        pass

    class Pool(HTTPConnectionPool):
        ConnectionCls = Connection

    class SecurePool(HTTPSConnectionPool):
        ConnectionCls = SecureConnection

    session, adapter = requests.Session(), HTTPAdapter()
    adapter.poolmanager.pool_classes_by_scheme = {"http": Pool, "https": SecurePool}
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    session.headers["User-Agent"] = "kerasocr"
    return session
