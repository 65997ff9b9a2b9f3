import json
import shutil

import numpy as np
import pytest

import rcc
from rcc.support.files import hash_file, hash_value


@pytest.fixture
def folder(small_model_folder, tmp_path):
    return shutil.copytree(small_model_folder, tmp_path / "model")


def edit_manifest(folder, change, reseal=False):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    if reseal:
        manifest["arrays_sha256"] = hash_file(folder / "arrays.npz")
        manifest["checksum"] = hash_value({k: v for k, v in manifest.items() if k != "checksum"})
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_the_frequencies_are_stored_as_plain_arrays(folder, small_model):
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        assert np.array_equal(
            arrays["featurizer.frequencies"], small_model.featurizer_.frequencies_
        )


@pytest.mark.parametrize("name", ["manifest.json", "arrays.npz"])
def test_a_cut_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(rcc.InputError, match="damaged"):
        rcc.load(folder)


def test_an_edited_manifest_is_refused(folder):
    edit_manifest(folder, lambda manifest: manifest["classes"].reverse())
    with pytest.raises(rcc.InputError, match="checksum"):
        rcc.load(folder)


def test_only_catalog_components_are_built(folder):
    edit_manifest(folder, lambda m: m["model"].update({"$component": "os:getcwd"}), reseal=True)
    with pytest.raises(rcc.InputError, match="no component"):
        rcc.load(folder)


def test_pickled_arrays_are_never_opened(folder):
    with np.load(folder / "arrays.npz") as stored:
        arrays = dict(stored) | {"classes": np.array([{}], dtype=object)}
    np.savez(folder / "arrays.npz", **arrays)
    edit_manifest(folder, lambda manifest: None, reseal=True)
    with pytest.raises(rcc.InputError, match="pickle"):
        rcc.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    edit_manifest(folder, lambda manifest: manifest.update(format_version=99))
    with pytest.raises(rcc.InputError, match="Upgrade"):
        rcc.load(folder)


def test_saving_repeats_its_bytes_and_spares_other_files(folder, small_model):
    before = (folder / "manifest.json").read_bytes()
    rcc.save(small_model, folder)
    assert (folder / "manifest.json").read_bytes() == before
    (folder / "thesis.txt").write_text("years of work")
    with pytest.raises(rcc.InputError, match="other than a model"):
        rcc.save(small_model, folder)
    assert (folder / "thesis.txt").exists()
