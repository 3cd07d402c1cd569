"""Public servers must not lead to private addresses.

The resolver is a mock, and every connection goes to the test's own server on loopback. That server
also acts as the proxy through which the "public" host answers.
"""

import socket

import numpy as np
import pytest
from iiif_server import serving
from PIL import Image

from kerasocr import InputError, images
from kerasocr.images import remote

PICTURE = np.random.default_rng(0).integers(0, 256, (20, 30), dtype=np.uint8)
PUBLIC, INSIDE = "http://public.test", "http://inside.test"
GLOBAL_ADDRESS = "93.184.216.34"


@pytest.fixture
def hosts(monkeypatch):
    hosts = {"public.test": [GLOBAL_ADDRESS], "inside.test": ["10.1.2.3"]}

    def resolve(host, port, *args, **kwargs):
        addresses = ["127.0.0.1"] if port else hosts[host]  # a connection gives a port
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return hosts


@pytest.fixture
def server(hosts, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(remote, "_sources", {})
    with serving() as server:
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "direct.test")
        for host in (PUBLIC, INSIDE):
            server.add(f"{host}/a.png", Image.fromarray(PICTURE))
        yield server


def manifest(server, host, body):
    server.manifest([body], (30, 20))
    server.files[f"{host}/manifest.json"] = server.files["/book/manifest.json"]
    return f"{host}/manifest.json"


def assert_refused(server, url, forbidden=INSIDE):
    server.requests.clear()
    with pytest.raises(InputError, match="has a private address"):
        images.load(url)
    assert not any(path.startswith(forbidden) for path in server.requests)


@pytest.mark.parametrize(("host", "image"), [(PUBLIC, PUBLIC), (INSIDE, INSIDE), (INSIDE, PUBLIC)])
def test_other_links_are_followed(server, host, image):
    assert (images.load(manifest(server, host, {"id": f"{image}/a.png"})) == PICTURE).all()


@pytest.mark.parametrize(
    "addresses",
    [
        "127.0.0.1",
        "192.168.0.9",
        "169.254.7.7",
        "100.64.0.1",
        "::1",
        "fe80::1",
        "::ffff:10.0.0.1",
        f"{GLOBAL_ADDRESS} 10.0.0.1",
    ],
)
def test_a_public_manifest_cannot_name_a_private_host(server, hosts, addresses):
    hosts["inside.test"] = addresses.split()
    assert_refused(server, manifest(server, PUBLIC, {"id": f"{INSIDE}/a.png"}))


def test_nor_can_it_reach_a_cached_copy(server):
    images.load(f"{INSIDE}/a.png")
    assert_refused(server, manifest(server, PUBLIC, {"id": f"{INSIDE}/a.png"}))


def test_a_public_server_cannot_redirect_to_a_private_one(server):
    for target in (PUBLIC, INSIDE):
        server.faults[f"{PUBLIC}/{target[7:]}"] = [(302, {"Location": f"{target}/a.png"}, b"")]
    assert (images.load(f"{PUBLIC}/public.test") == PICTURE).all()
    assert_refused(server, f"{PUBLIC}/inside.test")


def test_a_public_service_of_a_private_manifest_is_not_trusted(server):
    server.service("a", PICTURE, id=f"{INSIDE}/a")
    server.files[f"{PUBLIC}/a/info.json"] = server.files["/a/info.json"]
    url = manifest(server, INSIDE, {"service": {"id": f"{PUBLIC}/a", "type": "ImageService3"}})
    assert_refused(server, url, f"{INSIDE}/a")


def test_a_host_that_looks_public_is_checked_again_on_connecting(server, hosts, monkeypatch):
    hosts["direct.test"] = [GLOBAL_ADDRESS]
    server.add("/a.png", Image.fromarray(PICTURE))
    url = manifest(server, PUBLIC, {"id": f"http://direct.test:{server.server_port}/a.png"})
    assert_refused(server, url, "/a.png")
    monkeypatch.setenv("KERASOCR_TRUSTED_HOSTS", "other.test, Direct.test")
    assert (images.load(url) == PICTURE).all()
