import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rcc.data.collections import fetch as fetching
from rcc.data.collections.fetch import fetch
from rcc.data.collections.reading import read_labelled
from rcc.errors import InputError

FILES = {"pairmeta.txt": "0001 2 2 1 1 0.5\n", "pair0001.txt": "1 2\n3 4\n"}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def publish(monkeypatch):
    """Return a function that makes a loopback server the publisher."""
    reply, finished = {}, threading.Event()

    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(reply.get("status", 200))
            if (length := reply.get("length", len(reply["body"]))) is not None:
                self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(reply["body"])
            if reply.get("stall"):
                finished.wait()

        def log_message(self, *args):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        monkeypatch.setitem(fetching.URLS, "tuebingen", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield reply.update
        finished.set()
        server.shutdown()


def test_fetch_downloads_once(publish, tmp_path, capsys):
    publish(body=zipped(FILES))
    path = fetch("tuebingen", tmp_path / "public")
    assert path == tmp_path / "public" / "tuebingen"
    assert read_labelled(path).labels.tolist() == ["backward"]
    output = capsys.readouterr()
    assert (output.out, "100%" in output.err) == ("", True)
    publish(status=500)
    assert fetch("tuebingen", tmp_path / "public") == path


def test_members_cannot_choose_their_place(publish, tmp_path):
    publish(body=zipped({f"../../{name}": text for name, text in FILES.items()} | {"run.sh": ""}))
    path = fetch("tuebingen", tmp_path / "a" / "b")
    assert {file for file in tmp_path.rglob("*") if file.is_file()} == {path / n for n in FILES}


@pytest.mark.parametrize(
    ("reply", "settings", "message"),
    [
        ({"status": 404}, {}, "404"),
        ({"length": 9999}, {}, "Could not download.*Connection broken"),
        ({"length": 9999, "stall": True}, {"SILENCE_SECONDS": 0.2}, "timed out"),
        ({}, {"TOTAL_SECONDS": -1}, "not done after"),
        ({"length": 10**12}, {}, "larger than the limit"),
        ({"length": None}, {"MAX_DOWNLOAD_BYTES": 10}, "larger than the limit"),
        ({}, {"MAX_UNPACKED_BYTES": 10}, "unpacks to more"),
        ({"body": b"<html>Moved</html>"}, {}, "no readable zip"),
        ({"body": zipped({"other.txt": ""})}, {}, "no pairmeta.txt"),
        ({"body": zipped(FILES | {"pair0001.txt": ""})}, {}, "pair0001.txt: It is empty"),
    ],
)
def test_a_failed_fetch_leaves_nothing(publish, tmp_path, monkeypatch, reply, settings, message):
    publish({"body": zipped(FILES)} | reply)
    for name, value in settings.items():
        monkeypatch.setattr(fetching, name, value)
    with pytest.raises(InputError, match=message):
        fetch("tuebingen", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_other_files_are_never_replaced(publish, tmp_path):
    publish(body=zipped(FILES))
    (tmp_path / "tuebingen").mkdir()
    (tmp_path / "tuebingen" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="Move it away"):
        fetch("tuebingen", tmp_path)
    assert (tmp_path / "tuebingen" / "notes.txt").read_text() == "mine"


def test_unknown_name_or_address(publish, tmp_path):
    with pytest.raises(InputError, match="only tuebingen"):
        fetch("SIM", tmp_path)
    with pytest.raises(InputError, match="no web address"):
        fetch("tuebingen", tmp_path, url="pairs.zip")
