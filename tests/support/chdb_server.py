"""As much of ClickHouse's HTTP interface as the store uses, in front of chdb. Statements are passed on unchanged."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

_NOT_SETTINGS = ("query", "query_id", "wait_end_of_query")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        options = dict(parse_qsl(urlsplit(self.path).query))
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        statement = f"{options['query']}\n{body}" if "query" in options else body
        try:
            if new := {(name, value) for name, value in options.items() if name not in _NOT_SETTINGS} - settings:
                session.query("SET " + ", ".join(f"{name} = {value}" for name, value in new))
                settings.update(new)
            status, answer = 200, session.query(statement, "JSONCompact").bytes()
        except Exception as error:
            status, answer = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    session, settings = Session(sys.argv[2]), set()
    HTTPServer.request_queue_size = 128
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()  # One query at a time.
