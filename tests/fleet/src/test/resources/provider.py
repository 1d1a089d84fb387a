"""Greets on the port in its argument. It exits at once on SIGTERM, and after SIGUSR1 it holds each request for ever."""
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

holding = threading.Event()


class Greeter(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if holding.is_set():
            os.write(1, b"holding a request\n")
            threading.Event().wait(600)
        body = f"Hello from process {os.getpid()}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *unused):
        pass


signal.signal(signal.SIGUSR1, lambda *unused: holding.set())
server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Greeter)
print(f"Python is process {os.getpid()}", flush=True)
server.serve_forever()
