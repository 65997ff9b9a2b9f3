"""Without OpenMP, LightGBM cannot load. Training says what to install, and answering goes on."""

import sys

import pytest

import rcc


@pytest.fixture(autouse=True)
def no_openmp(tmp_path, monkeypatch):
    failure = "dlopen(lib_lightgbm.dylib): Library not loaded: @rpath/libomp.dylib"
    (tmp_path / "lightgbm.py").write_text(f"raise OSError({failure!r})")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)


def test_training_says_how_to_install_it(small_corpus):
    with pytest.raises(rcc.InputError, match="brew install libomp"):
        rcc.make_learner("hybrid").fit(small_corpus.pairs[:20], small_corpus.labels[:20])


def test_an_audit_says_so_too(small_corpus):
    with pytest.raises(rcc.InputError, match="brew install libomp"):
        rcc.audit(small_corpus.pairs[:20], small_corpus.labels[:20])


def test_answering_does_without(parabola):
    assert rcc.infer(*parabola).verdict == "forward"
