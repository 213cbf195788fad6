"""A web server on loopback that can be told to misbehave."""

import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class WebServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.statuses = {}, [], []
        self.has_ranges = self.has_length = True
        self.headers = {"ETag": '"1"', "Last-Modified": "Wed, 21 Oct 2015 07:28:00 GMT"}
        self.drop_after = self.drop_at = None
        """Bytes of each answer, and an offset in the file, at which the connection ends."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, name, data):
        self.files[f"/{name}"] = data
        return f"{self.url}/{name}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.headers)
        data = server.files.get(self.path, server.files.get(unquote(re.split("[?;]", self.path)[0])))
        if server.statuses or data is None:
            return self.send_error(server.statuses.pop() if server.statuses else 404)
        start, end = 0, len(data)
        if server.has_ranges:
            first, _, last = self.headers["Range"].removeprefix("bytes=").partition("-")
            start, end = int(first), int(last) + 1 if last else len(data)
            if start >= len(data):
                return self.send_error(416)
        self.send_response(206 if server.has_ranges else 200)
        if server.has_ranges:
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{len(data)}")
        if server.has_length:
            self.send_header("Content-Length", end - start)
        for name, value in server.headers.items():
            self.send_header(name, value)
        end = min(end, start + (server.drop_after or end), server.drop_at or end)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(memoryview(data)[start:end])
        return None

    def log_message(self, *_):
        pass
