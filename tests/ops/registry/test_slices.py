"""False labels are refused on evidence that does not read them, and true ones are not."""

from copy import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

import rcc
from rcc.data.collections.capture import CaptureWriter
from rcc.data.collections.custody import retract
from rcc.data.collections.snapshots import note_latest, read_snapshot, take_snapshot
from rcc.data.corpus import Corpus
from rcc.data.relations import mirror_labels
from rcc.ops.registry.comparison import Disputed, Evidence, _as_sent, compare
from rcc.ops.registry.policy import Limits
from rcc.ops.registry.slices import Slice, by_likeness, disputed, much_worse
from tests.data.test_capture import asked

DOMAINS = {
    "additive": lambda u, e: (u, np.exp(2 * u) + 0.2 * e),
    "multiplied": lambda u, e: (u + 1.5, (u + 1.5) * np.exp(0.3 * e)),
    # The bundled model leans the wrong way here.
    "sensors": lambda u, e: (x := np.exp(0.8 * e[::-1]), np.log(x) + 0.2 * np.roll(e, 7)),
}


def drawn(domain, count=50, reverse=False):
    rng = np.random.default_rng(len(domain))
    signs = rng.choice([-1, 1], count)
    pairs = [
        DOMAINS[domain](rng.uniform(-1, 1, 300), rng.normal(size=300))[::sign] for sign in signs
    ]
    corpus = Corpus.of(pairs, -signs if reverse else signs)
    return replace(corpus, pairs=rcc.Pairs(replace(p, id=domain + p.id) for p in corpus.pairs))


@pytest.fixture(scope="module")
def train(small_corpus):
    def train(own):
        both = Corpus.concatenate([own, small_corpus[:200]])
        return rcc.make_learner("hybrid", n_estimators=60).fit(both.pairs, both.labels)

    return train


@pytest.mark.parametrize("domain", ["additive", "multiplied"])
def test_reversed_labels_are_found_among_true_ones(domain, train):
    true = [drawn(other) for other in DOMAINS if other != domain]
    own = Corpus.concatenate([drawn(domain, reverse=True), *true])
    ids = disputed(by_likeness(own, train(own), rcc.load()), 0.25)
    assert len(ids) > 35 and all(id.startswith(domain) for id in ids)


def test_labels_that_only_make_a_model_unsure_are_found_too():
    own, champion = drawn("additive", reverse=True), rcc.load()
    unsure = copy(champion)
    unsure.calibration_ = SimpleNamespace(transform=lambda chances: (chances + 0.25) / 2)
    assert (unsure.predict(own.pairs) == champion.predict(own.pairs)).all()
    assert len(disputed(by_likeness(own, unsure, champion), 0.25)) > 40
    assert not disputed(by_likeness(own, champion, champion), 0.25)


def test_only_labels_that_still_stand_are_named_with_their_authors(tmp_path):
    writer = CaptureWriter(tmp_path / "traffic")
    writer.add([asked(id, seed) for seed, id in enumerate(("kept", "mended", "retracted"))])
    writer.label(dict.fromkeys(("kept", "mended", "retracted"), "backward"), "guest")
    snapshot = take_snapshot(writer.folder, tmp_path / "snapshots")
    note_latest(snapshot.parent, {"traffic": snapshot.name})
    writer.label({"mended": "forward"}, "lab")
    retract(writer.folder, ["retracted"])
    learned = read_snapshot(snapshot)
    found = _as_sent(tmp_path, [*learned.pairs.ids, "from a file"], learned)
    assert found == [Disputed("kept", "guest"), Disputed("from a file")]


def test_true_labels_may_overturn_the_champion_where_the_noise_bears_them_out(train):
    own = drawn("sensors")
    challenger, champion = train(own), rcc.load()
    assert (champion.predict(own.pairs) == own.labels).mean() < 0.2
    assert (challenger.predict(own.pairs) == own.labels).mean() > 0.8
    assert not much_worse(by_likeness(own, challenger, champion), 0.25)


def test_the_verdict_on_a_slice_does_not_depend_on_its_labels(train):
    own = drawn("additive", reverse=True)
    models = train(own), rcc.load()
    turned = replace(own, labels=mirror_labels(own.labels))
    drops = [[one.drop for one in by_likeness(corpus, *models)] for corpus in (own, turned)]
    assert drops[0] == drops[1] and min(drops[0]) > 0.5


def test_a_gain_elsewhere_excuses_no_slice(train, small_corpus):
    own = drawn("additive", reverse=True)
    evidence = Evidence(small_corpus[200:], learned=own)
    gates, ids = compare("pairs", [train(own), rcc.load()], evidence, Limits(max_drop=1), True)
    assert [gate.name for gate in gates if not gate.passed] == ["no slice of your pairs much worse"]
    assert len(ids) > 40 and "additive1" not in repr(gates)


def test_a_drop_must_be_both_large_and_more_than_luck():
    def lost(count, size):
        return Slice("", np.ones(size), (np.arange(size) >= count).astype(float))

    assert lost(7, 9).p_value == pytest.approx(binomtest(0, 7, alternative="less").pvalue)
    assert [
        len(one.champion) for one in much_worse([lost(3, 3), lost(20, 100), lost(9, 20)], 0.25)
    ] == [20]
