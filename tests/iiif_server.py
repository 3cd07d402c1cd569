"""A static IIIF server on loopback, which holds only the URLs that the standard calls canonical."""

import io
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        status, headers = (404 if body is None else 200), {}
        if faults := self.server.faults.get(self.path):
            status, headers, body = faults.pop(0)
        body = json.dumps(body).encode() if isinstance(body, dict) else body or b""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.faults = {}  # for a path, the (status, headers, body) of its next answers

    def add(self, path, body):
        if isinstance(body, Image.Image):  # without loss, so that tests can compare exactly
            body.save(buffer := io.BytesIO(), "PNG")
            body = buffer.getvalue()
        self.files[path] = body
        return self.url + path

    def service(self, name, pixels, version=3, tile=64, **changes):
        """Add an image service, and return a reference to it."""
        image, url = Image.fromarray(pixels), f"{self.url}/{name}"
        for y in range(0, image.height, tile):
            for x in range(0, image.width, tile):
                w, h = min(tile, image.width - x), min(tile, image.height - y)
                part = f"{x},{y},{w},{h}/{w},{h if version == 3 else ''}"
                if (w, h) == image.size:
                    part = "full/max" if version == 3 else "full/full"
                self.add(f"/{name}/{part}/0/default.jpg", image.crop((x, y, x + w, y + h)))
        reference = {"id": url, "type": "ImageService3", "profile": "level0"}
        if version == 2:
            reference = {"@id": url, "profile": "http://iiif.io/api/image/2/level0.json"}
        info = {
            "@context": f"http://iiif.io/api/image/{version}/context.json",
            "protocol": "http://iiif.io/api/image",
            "width": image.width,
            "height": image.height,
            "tiles": [{"width": tile, "scaleFactors": [1, 2]}],
        }
        self.add(f"/{name}/info.json", info | reference | changes)
        return reference

    def manifest(self, bodies, size, version=3, **extra):
        """Add a manifest with a canvas of that size for each image, and return its URL."""
        url, canvases = f"{self.url}/book/manifest.json", []
        for number, body in enumerate(bodies, 1):
            id = f"{self.url}/book/canvas/{number}"
            canvas = {"id": id, "items": [{"items": [{"body": body, "target": id}]}]}
            if version == 2:
                canvas = {"@id": id, "images": [{"resource": body, "on": id}]}
            canvases.append(canvas | {"width": size[0], "height": size[1]})
        document = {"id": url, "type": "Manifest", "items": canvases}
        if version == 2:
            document = {"@id": url, "@type": "sc:Manifest", "sequences": [{"canvases": canvases}]}
        return self.add("/book/manifest.json", document | extra)


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
