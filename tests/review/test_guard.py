import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from kerasocr import InputError
from kerasocr.review.guard import Guard, listen


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 200),
        ("/", {"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ("/api", {"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"}, 200),
        ("/", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ("/api", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
        ("/", {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, 403),
        ("/", {"host": "other.example"}, 403),
        ("/", {"host": "localhost.other.example"}, 403),
        ("/", {"origin": "http://other.example"}, 403),
        ("/", {"origin": "http://127.0.0.1:8001"}, 403),
        ("/", {"origin": "null"}, 403),
    ],
)
def test_only_the_apps_own_pages_are_answered(path, headers, status):
    client = TestClient(Guard(PlainTextResponse("the text")), "http://127.0.0.1:8000")
    response = client.get(path, headers=headers)
    assert (response.status_code, response.text == "the text") == (status, status == 200)
    assert response.headers["x-frame-options"] == "DENY"


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen() as listener:
        address, port = listener.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(InputError, match=f"port {port}: .*in use; choose another"):
            listen(port)
    with pytest.raises(InputError, match="0 to 65535"):
        listen(70000)
