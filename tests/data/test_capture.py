import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from rcc.data.collections.capture import Asked, CaptureWriter, read_traffic
from rcc.data.collections.reading import read_labelled, read_own_pairs, read_pairs
from rcc.data.pairs import Pair
from rcc.errors import InputError, InputWarning
from rcc.support.files import hash_path

SAMPLE = Path(__file__).parents[1] / "formats/capture-1"
ANSWER = {"model": "m", "verdict": "forward", "p_forward": 0.8, "score": 0.7, "unfamiliar": False}


def asked(id, seed=0):
    return Asked(Pair(np.random.default_rng(seed).normal(size=(40, 2)), id), ANSWER)


@pytest.mark.parametrize("form", ["capture-1", "migrated", "capture-2"])
def test_the_stored_samples(form, tmp_path):
    folder = SAMPLE.with_name(form)
    if form == "migrated":
        CaptureWriter(folder := shutil.copytree(SAMPLE, tmp_path / "old"))
        assert {path.name for path in folder.glob("[!.]*")} == {"capture.json", "capture.sqlite"}
    traffic = read_traffic(folder)
    rows = np.arange(30.0)
    assert traffic.pairs.ids == ["square", "größe", "wave"]
    np.testing.assert_array_equal(traffic.pairs[0].values.T, [rows, rows**2])
    assert traffic.pairs[1].kinds == ("categorical", "numeric")
    records = traffic.records
    assert records.relation.fillna("").tolist() == ["forward", "", "confounded"]
    assert records.shadow_verdict.fillna("").tolist() == ["backward", "", ""]
    assert (records.probability[0], records.score[0], records.time[0].year) == (0.8, 0.7, 2026)
    assert read_traffic(folder, last=2).pairs.ids == ["größe", "wave"]


def test_the_collection_readers_take_the_labelled_pairs():
    assert len(read_pairs(SAMPLE)) == 3
    assert read_labelled(SAMPLE).pairs.ids == ["square", "wave"]
    assert not {"square", "wave"} & set(read_own_pairs(SAMPLE).pairs.ids)
    for corpus in (read_labelled(SAMPLE), read_own_pairs(SAMPLE)):
        assert corpus.labels.tolist() == ["forward", "confounded"]


def test_a_new_folder_has_no_traffic_and_no_labels(tmp_path):
    writer = CaptureWriter(tmp_path)
    assert read_traffic(tmp_path).records.dtypes.equals(read_traffic(SAMPLE).records.dtypes)
    writer.add([asked("a")])
    with pytest.raises(InputError, match="/feedback"):
        read_labelled(tmp_path)


def test_a_repeat_changes_nothing_and_a_correction_wins(tmp_path):
    writer = CaptureWriter(tmp_path)
    writer.add([asked("a")])
    assert writer.label({"a": "forward", "b": "forward"}) == {"a": "added", "b": "unknown"}
    before = hash_path(tmp_path)
    assert writer.label({"a": "forward"}) == {"a": "unchanged"}
    assert hash_path(tmp_path) == before
    assert CaptureWriter(tmp_path).label({"a": "backward"}) == {"a": "corrected"}
    assert hash_path(tmp_path) != before
    assert read_labelled(tmp_path).labels.tolist() == ["backward"]


def test_a_label_stays_with_the_values_that_it_was_given_for(tmp_path):
    writer = CaptureWriter(tmp_path)
    writer.add([asked("a", 1)])
    writer.label({"a": "forward"})
    writer.add([asked("a", 1), asked("a", 2)])
    assert read_traffic(tmp_path).records.relation.fillna("").tolist() == ["", "forward", ""]
    writer.label({"a": "backward"})
    with pytest.warns(InputWarning, match="2 pairs have the id"):
        assert read_labelled(tmp_path).labels.tolist() == ["forward", "backward"]


@pytest.mark.parametrize("name", ["pairs.jsonl", "values.bin", "labels.jsonl", "shadow.jsonl"])
def test_a_file_cut_anywhere_is_read_and_written_on(tmp_path, name):
    whole = (SAMPLE / name).read_bytes()
    truth = {pair.id: pair.values for pair in read_traffic(SAMPLE).pairs}
    truth["new"] = asked("new").pair.values
    for cut in np.random.default_rng(0).choice(len(whole), 8, replace=False):
        folder = shutil.copytree(SAMPLE, tmp_path / str(cut))
        (folder / name).write_bytes(whole[:cut])
        writer = CaptureWriter(folder)
        writer.add_shadow(writer.add([asked("new")]), [ANSWER])
        writer.label({"new": "backward"})
        traffic = read_traffic(folder)
        assert all(np.array_equal(pair.values, truth[pair.id]) for pair in traffic.pairs)
        last = traffic.records.iloc[-1]
        assert (last.id, last.relation, last.shadow_model) == ("new", "backward", "m")


def test_writers_share_a_folder_and_its_cap(tmp_path):
    def write(name):
        writer = CaptureWriter(tmp_path, 300_000)
        batches = ([asked(f"{name}{n}-{i}", n) for i in range(10)] for n in range(15))
        return [kept.pair.id for batch in batches for kept in writer.add(batch)]

    with ThreadPoolExecutor(3) as pool:
        kept = [id for ids in pool.map(write, "abc") for id in ids]
    assert sorted(read_traffic(tmp_path).pairs.ids) == sorted(kept)
    assert 290_000 < (tmp_path / "capture.sqlite").stat().st_size <= 320_000
    assert CaptureWriter(tmp_path, 300_000).label({kept[0]: "forward"}) == {kept[0]: "added"}


def test_other_folders_are_refused(tmp_path):
    (tmp_path / "thesis.txt").touch()
    for attempt, why in ((CaptureWriter, "other files"), (read_traffic, "no capture folder")):
        with pytest.raises(InputError, match=why):
            attempt(tmp_path)
    (tmp_path / "capture.json").write_text('{"format": "rcc.capture", "format_version": 3}')
    with pytest.raises(InputError, match="newer release"):
        read_traffic(tmp_path)


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writer = CaptureWriter("traffic")
    writer.add([asked(f"customer-{n}", n) for n in range(30)])
    writer.label({f"customer-{n}": "forward" for n in range(20)}, "ops")
    return writer


def holds(path, n):
    files = [file for file in (Path(path), *Path(path).rglob("*")) if file.is_file()]
    text = b"".join(file.read_bytes() for file in files)
    return f"customer-{n}".encode() in text, asked("", n).values[80:88] in text


def test_a_capture_and_its_snapshots_keep_out_of_git_and_of_others_sight(writer, cli):
    snapshot = Path(cli("traffic", "snapshot", "traffic")[1].strip())
    subprocess.run(["git", "init", "-q"], check=True)
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True)
    assert status.split()[1::2] == ["snapshots/.gitignore", f"{snapshot}.dvc"]
    for path in (writer.folder, writer.folder / "capture.sqlite", snapshot):
        assert path.stat().st_mode & 0o077 == 0


def test_a_label_never_goes_to_an_earlier_question_under_its_id(writer):
    writer.add(["customer-25", "never-kept"])
    assert writer.label({"customer-25": "forward"}) == {"customer-25": "unknown"}
    assert b"never-kept" not in (writer.folder / "capture.sqlite").read_bytes()
    writer.add([asked("customer-25", 99)])
    assert writer.label({"customer-25": "forward"}) == {"customer-25": "added"}


def test_copies_with_opposite_labels_are_shown_and_not_learned(writer, cli):
    turned = [Asked(Pair(asked("", n).pair.values[:, ::-1], f"turned-{n}"), ANSWER) for n in (1, 2)]
    writer.add([asked("copy", 0), *turned])
    writer.label({"copy": "backward", "turned-1": "forward", "turned-2": "backward"})
    listed = json.loads(cli("traffic", "list", "traffic", "--json")[1])
    disputed = {line["id"] for line in listed if line["contradicted"]}
    assert disputed == {"customer-0", "copy", "customer-1", "turned-1"}
    assert listed[0]["author"] == "ops" and listed[0]["labelled"] > listed[0]["time"]
    with pytest.warns(InputWarning, match="4 of 23 pairs are left out"):
        assert not disputed & set(read_labelled("traffic").pairs.ids)


def test_a_label_is_retracted_or_nothing_is(writer, cli):
    assert cli("traffic", "retract", "traffic", "--id", "customer-3", "customer-25")[0] == 2
    assert len(read_labelled("traffic")) == 20
    assert cli("traffic", "retract", "traffic", "--id", "customer-3")[0] == 0
    assert (
        "customer-3" not in read_labelled("traffic").pairs.ids and len(read_pairs("traffic")) == 30
    )


def test_an_authors_labels_are_retracted_together(writer, cli):
    writer.label({"customer-0": "backward", "customer-25": "backward"}, "guest")
    assert "retracted: 2." in cli("traffic", "retract", "traffic", "--author", "guest")[1]
    assert read_labelled("traffic").labels.tolist() == ["forward"] * 19


def test_erasing_leaves_no_byte_and_names_the_snapshots_and_copies(writer, cli):
    snapshot = cli("traffic", "snapshot", "traffic")[1].strip()
    assert holds("traffic", 17) == (True, True) and holds(snapshot, 17) == (False, True)
    writer.add([asked("twin", 18)])
    assert cli("traffic", "erase", "traffic", "--id", "customer-17", "nobody")[0] == 2
    steps = cli("traffic", "erase", "traffic", "--id", "customer-17")[1]
    subprocess.run(next(line for line in steps.splitlines() if "rm " in line).split(), check=True)
    assert holds(".", 17) == (False, False) and not list(Path().rglob("*.dvc"))
    assert "elsewhere/" in cli("traffic", "snapshot", "traffic", "--into", "elsewhere")[1]
    assert holds("traffic", 17) == (False, False) and len(read_pairs("traffic")) == 30
    steps = cli("traffic", "erase", "traffic", "--id", "customer-18")[1]
    assert "sent as: twin" in steps and "rm -f elsewhere/" in steps
    assert "No workspace is here." in steps
    assert "Snapshots" not in cli("traffic", "erase", "traffic", "--id", "customer-29")[1]


def test_a_damaged_snapshot_is_named_and_stops_no_erasure(writer, cli):
    snapshot = Path(cli("traffic", "snapshot", "traffic")[1].strip())
    snapshot.unlink()
    snapshot.write_bytes(b"damaged")
    assert str(snapshot) in cli("traffic", "erase", "traffic", "--id", "customer-17")[1]
    assert holds("traffic", 17) == (False, False)


def test_old_pairs_expire_with_their_labels(writer, cli):
    writer.add([Asked(asked("customer-77", 77).pair, ANSWER, "2020-01-01T00:00:00+00:00")])
    writer.label({"customer-77": "forward"})
    assert "erased: 1." in cli("traffic", "expire", "traffic", "--days", "30")[1]
    assert holds("traffic", 77) == (False, False) and len(read_pairs("traffic")) == 30


def test_a_snapshot_depends_only_on_the_labelled_pairs(writer, cli):
    first = Path(cli("traffic", "snapshot", "traffic")[1].strip())
    before = hash_path(first)
    writer.add([asked("later", 50), asked("again", 3)])
    writer.label({"again": "forward"})
    again = Path(cli("traffic", "snapshot", "traffic", "--into", "other")[1].strip())
    assert (again.name, hash_path(again)) == (first.name, before)
    writer.label({"later": "backward"})
    assert len(read_own_pairs(cli("traffic", "snapshot", "traffic")[1].strip())) == 21
    assert len(read_own_pairs(first)) == 20 and hash_path(first) == before
