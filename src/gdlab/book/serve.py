"""Serve the built site to this computer alone, which turns its editors on."""

import argparse
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    # The system's own table can be wrong, and a browser then refuses a module.
    extensions_map = {  # noqa: RUF012
        ".css": "text/css",
        ".html": "text/html",
        ".ipynb": "application/x-ipynb+json",
        ".js": "text/javascript",
        ".json": "application/json",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # so that a rebuild shows
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader has left the page
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m gdlab.book.serve", description=__doc__)
    parser.add_argument("site", nargs="?", type=Path, default=Path("_build/html"))
    # Saved answers belong to an address, so a busy port is not quietly swapped.
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args(arguments)
    if not (options.site / "index.html").is_file():
        parser.exit(1, f"There is no site in {options.site}: run `make book`.\n")
    handler = partial(Handler, directory=options.site)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", options.port), handler)
    except (OSError, OverflowError) as error:
        advice = "Choose another, as in `make serve PORT=8001`"
        parser.exit(1, f"Cannot use port {options.port} ({error}). {advice}.\n")
    print(f"Open http://127.0.0.1:{server.server_port}/ (Ctrl+C stops)", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
