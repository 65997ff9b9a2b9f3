import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler

import pytest

from rcc.data import fetch as fetching
from rcc.data import real
from rcc.data.collections.reading import read_labelled
from rcc.data.fetch import fetch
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


@pytest.fixture
def originals(tmp_path, monkeypatch):
    """Two labelled tables on a loopback server, and the list of what it was asked for."""
    served, asked = tmp_path / "served", []
    texts = {
        "a b.csv": "id, dose ,relief\n1,2,?\n2,3,5\n",
        "c.txt": "arm\tscore\nlow\t1\nhigh\t2\n",
    }
    sources = ["table,repository,commit,path,separator,sha256"]
    for number, (name, separator) in enumerate(zip(texts, ('","', "tab"), strict=True)):
        (served / "who/what/abc").mkdir(parents=True, exist_ok=True)
        (served / "who/what/abc" / name).write_text(texts[name])
        digest = hashlib.sha256(texts[name].encode()).hexdigest()
        sources.append(f"tables/{number}.csv,who/what,abc,{name},{separator},{digest}")
    labels = [
        "table,x,y,x_kind,y_kind,relation",
        "tables/0.csv,dose,relief,numeric,numeric,forward",
        "tables/1.csv,arm,score,categorical,numeric,forward",
    ]
    for name, lines in (("MESSY_SOURCES", sources), ("MESSY_LABELS", labels)):
        (tmp_path / name).write_text("\n".join(lines))
        monkeypatch.setattr(f"rcc.data.real.{name}", tmp_path / name)

    class Files(SimpleHTTPRequestHandler):
        def log_request(self, *args):
            asked.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Files, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served / "who/what/abc", asked
        server.shutdown()


def test_messy_tables_are_cut_from_their_originals(originals, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path / "public"))
    assert "messy" not in real.at_hand()
    assert cli("fetch", "messy", "--url", originals[0])[0] == 0
    assert [label.table.read_text() for label in real.bundled_labels("messy")] == [
        "dose,relief\n2,\n3,5.0\n",
        "arm,score\nlow,1\nhigh,2\n",
    ]


def test_a_changed_original_is_refused_and_the_next_run_resumes(originals, tmp_path):
    url, folder, asked = originals
    (folder / "c.txt").write_text((text := (folder / "c.txt").read_text()) + "low\t3\n")
    with pytest.raises(InputError, match="SHA-256"):
        fetch("messy", tmp_path, url)
    assert not (tmp_path / "messy/tables").exists()
    (folder / "c.txt").write_text(text)
    assert {p.name for p in fetch("messy", tmp_path, url).glob("*/*")} == {"0.csv", "1.csv"}
    assert asked == ["/who/what/abc/a%20b.csv", *["/who/what/abc/c.txt"] * 2]
