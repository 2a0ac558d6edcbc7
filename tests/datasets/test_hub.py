"""Benchmarks by name, through the real Hub client and a stand-in server on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import cli

COMMIT = "c0ffee" * 6 + "c0ff"
ROW = {"video": "v.mp4", "question": "How many?", "candidates": ["1", "2"], "answer": "2"}
FILES = {"json/moving_count.json": json.dumps([ROW]).encode(), "video/clevrer.zip": b"huge"}


@pytest.fixture
def requested(tmp_path, monkeypatch):
    paths = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            if "/tree/" in self.path:
                listing = [{"type": "file", "path": n, "size": len(c)} for n, c in FILES.items()]
                body = json.dumps([file | {"oid": oid(FILES[file["path"]])} for file in listing])
            else:
                body = json.dumps({"id": "OpenGVLab/MVBench", "sha": COMMIT})
            body = FILES.get(self.path.partition(f"/resolve/{COMMIT}/")[2], body.encode())
            self.send_response(200 if "OpenGVLab/MVBench" in self.path else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{oid(body)}"')
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        yield paths
        server.shutdown()


def oid(content):
    return hashlib.sha1(content).hexdigest()


def test_a_name_fetches_the_annotations_and_no_video(requested, tmp_path):
    result = cli("check", "MVBench", "--json", cwd=tmp_path)
    found = json.loads(result.stdout)
    assert (found["name"], found["categories"]) == ("mvbench-all", {"moving count": 1})
    assert "--media-root" in found["problems"][0]
    assert not any(path.endswith(".zip") for path in requested)


def test_a_failed_download_is_a_short_message(requested, tmp_path):
    result = cli("check", "MMMU/MMMU", cwd=tmp_path)
    assert result.returncode == 1
    assert "Cannot fetch MMMU/MMMU" in result.stderr and "Traceback" not in result.stderr
