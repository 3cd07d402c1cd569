import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from kerasocr import InputError
from kerasocr.review.guard import listen


def test_only_the_apps_own_pages_are_answered(run_app):
    app = run_app(Starlette(routes=[Route("/{path:path}", PlainTextResponse("the text"))]))
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    for path, headers, status in [
        ("/", {}, 200),
        ("/", {"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ("/api", {"origin": app.url, "sec-fetch-site": "same-origin"}, 200),
        ("/", link, 200),
        ("/api", link, 403),
        ("/", {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, 403),
        ("/", {"host": "other.example"}, 403),
        ("/", {"host": "localhost.other.example"}, 403),
        ("/", {"origin": "http://other.example"}, 403),
        ("/", {"origin": f"http://127.0.0.1:{app.port + 1}"}, 403),
        ("/", {"origin": "null"}, 403),
    ]:
        response = app.request(path, headers=headers)
        assert (response.status, response.body == b"the text") == (status, status == 200), headers
        assert response.headers["x-frame-options"] == "DENY"


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen() as listener:
        address, port = listener.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(InputError, match=f"port {port}: .*in use; choose another"):
            listen(port)
    with pytest.raises(InputError, match="0 to 65535"):
        listen(70000)
