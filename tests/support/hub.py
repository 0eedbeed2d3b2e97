"""A stand-in for Hugging Face's hub with one file, which it hands on to a store as the hub does."""

from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

ENTRY = '[actors.far]\nrepo = "org/repo"\nweights = "far.gguf"\nvram_gb = 6\n'


class Hub:
    def __init__(self):
        self.content = bytes(range(256)) * 400
        self.digest = None
        # The next download breaks off after this many bytes.
        self.stop_at = None
        self.resumes = True
        self.open = Event()
        self.open.set()
        self.starts = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.hub, self._http.handle_error = self, lambda *_: None
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.open.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server.hub
        if self.path == "/store":
            start = int(self.headers.get("range", "bytes=0-")[6:-1]) * hub.resumes
            self._begin(206 if start else 200, {"content-length": len(hub.content) - start})
            return start
        if self.path == "/org/repo/resolve/main/far.gguf":
            digest = hub.digest or sha256(hub.content).hexdigest()
            linked = {"x-linked-etag": f'"{digest}"', "x-linked-size": len(hub.content)}
            return self._begin(302, {"location": "/store", "content-length": 0, **linked})
        return self._begin(404, {"content-length": 0})

    def do_GET(self):
        hub = self.server.hub
        if (start := self.do_HEAD()) is not None:
            hub.starts.append(start)
            end, hub.stop_at = hub.stop_at, None
            hub.open.wait()
            self.wfile.write(hub.content[start:end])

    def log_message(self, *_):
        pass

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
