"""A web site on a loopback address, which notes what it is asked for."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections += 1

    def do_GET(self):
        self.server.requests.append((self.path, time.monotonic(), self.headers))
        route = self.server.routes.get(self.path, answer(b"<html>no such page</html>", 404))
        with contextlib.suppress(ConnectionError):
            (route if callable(route) else answer(route))(self)

    def log_message(self, *_):
        pass


class Site(ThreadingTCPServer):
    """`routes` maps each path to a body, or to a function that takes the handler."""

    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, address="127.0.0.1", port=0):
        super().__init__((address, port), _Handler)
        self.routes, self.requests, self.connections = {}, [], 0
        self.server_port = self.server_address[1]
        self.url = f"http://{address}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A crawler that gives up on a response resets the connection."""

    @property
    def paths(self):
        return sorted(path for path, _, _ in self.requests)


def answer(body, status=200, **headers):
    def respond(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return respond


def redirect(location):
    return answer(b"", 302, Location=location)


def dripping(start):
    """Never silent for long, and not done for a minute."""

    def respond(handler):
        handler.wfile.write(start)
        for _ in range(1200):
            handler.wfile.write(b"x")
            time.sleep(0.05)

    return respond
