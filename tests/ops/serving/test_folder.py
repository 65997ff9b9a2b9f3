import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from rcc.data.collections.capture import Asked, CaptureWriter, read_traffic
from rcc.data.collections.reading import read_labelled, read_own_pairs, read_pairs
from rcc.data.pairs import Pair
from rcc.errors import InputError, InputWarning
from rcc.support.files import hash_path

SAMPLE = Path(__file__).parents[2] / "formats/capture-1"
ANSWER = {"model": "m", "verdict": "forward", "p_forward": 0.8, "score": 0.7, "unfamiliar": False}


def asked(id, seed=0):
    return Asked(Pair(np.random.default_rng(seed).normal(size=(40, 2)), id), ANSWER)


def test_the_stored_sample():
    traffic = read_traffic(SAMPLE)
    rows = np.arange(30.0)
    assert traffic.pairs.ids == ["square", "größe", "wave"]
    np.testing.assert_array_equal(traffic.pairs[0].values.T, [rows, rows**2])
    assert traffic.pairs[1].kinds == ("categorical", "numeric")
    records = traffic.records
    assert records.relation.fillna("").tolist() == ["forward", "", "confounded"]
    assert records.shadow_verdict.fillna("").tolist() == ["backward", "", ""]
    assert (records.probability[0], records.score[0], records.time[0].year) == (0.8, 0.7, 2026)
    assert read_traffic(SAMPLE, last=2).pairs.ids == ["größe", "wave"]


def test_the_collection_readers_take_the_labelled_pairs():
    assert len(read_pairs(SAMPLE)) == 3
    for corpus in (read_labelled(SAMPLE), read_own_pairs(SAMPLE)):
        assert corpus.pairs.ids == ["square", "wave"]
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
    assert 299_000 < sum(file.stat().st_size for file in tmp_path.iterdir()) <= 300_000
    assert CaptureWriter(tmp_path, 300_000).label({kept[0]: "forward"}) == {kept[0]: "added"}


def test_other_folders_are_refused(tmp_path):
    (tmp_path / "thesis.txt").touch()
    for attempt, why in ((CaptureWriter, "other files"), (read_traffic, "no capture folder")):
        with pytest.raises(InputError, match=why):
            attempt(tmp_path)
    (tmp_path / "capture.json").write_text('{"format": "rcc.capture", "format_version": 2}')
    with pytest.raises(InputError, match="newer release"):
        read_traffic(tmp_path)
