import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.data.corpus import Corpus
from rcc.data.shards.pairs import write_shard
from rcc.stats.intervals import wilson_interval
from rcc.training.audit.audit import Copies
from tests.files import write_pairs_file


def fair(
    count=200, seed=0, rows=lambda rng, sign: rng.integers(80, 120), change=lambda c, e: (c, e)
):
    """Pairs whose columns are both Gaussian, so that only their joint shape tells the direction."""
    rng = np.random.default_rng(seed)
    signs, pairs = rng.choice([1, -1], count), []
    for sign in signs:
        cause, noise, shape = rng.normal(size=(3, rows(rng, sign)))
        effect = np.sort(shape)[np.argsort(np.argsort(np.sin(2 * cause) + 0.3 * noise))]
        pairs.append(change(cause, effect)[::sign])
    return pairs, signs


def leaks(audit):
    return {leak["check"] for leak in audit.leaks}


def test_the_papers_corpus_gives_its_labels_away_through_the_marginals(small_corpus):
    (leak,) = rcc.audit(small_corpus.pairs, small_corpus.labels).leaks
    assert (leak["check"], leak["question"]) == ("marginals", "direction")
    assert leak["accuracy"] > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_fair_corpus_passes(seed):
    audit = rcc.audit(*fair(seed=seed))
    assert audit.leaks == [] and len(audit.checks) == 7
    assert str(audit) == "No leak found in 200 pairs."


def test_a_cause_on_a_grid_is_found():
    audit = rcc.audit(*fair(change=lambda cause, effect: (np.round(4 * cause), effect)))
    assert leaks(audit) == {"distinct_values", "marginals"}


def test_a_cause_that_is_always_categorical_is_found():
    def change(cause, effect):
        return pd.Categorical(np.round(cause)), np.round(effect)

    assert leaks(rcc.audit(*fair(change=change))) == {"variable_types", "marginals"}


def test_longer_forward_pairs_are_found():
    audit = rcc.audit(*fair(rows=lambda rng, sign: rng.integers(80, 120) + 20 * sign))
    assert leaks(audit) == {"sample_size"}


def test_a_cause_that_always_comes_first_is_that_leak_alone():
    pairs, signs = fair()
    pairs = [pair[::sign] for pair, sign in zip(pairs, signs, strict=True)]
    assert leaks(rcc.audit(pairs, np.abs(signs))) == {"column_order"}


def test_a_shortcut_to_the_kind_of_relation_is_found():
    (pairs, signs), (short, _) = fair(), fair(40, 1, rows=lambda rng, sign: 60)
    audit = rcc.audit(pairs + short, [*signs, *[0] * 40])
    assert ("relation", "sample_size") in {
        (leak["question"], leak["check"]) for leak in audit.leaks
    }
    assert {leak["question"] for leak in audit.leaks} == {"relation"}


def test_copies_do_not_pass_for_a_shortcut():
    pairs, signs = fair(60)
    assert leaks(rcc.audit(pairs * 4, np.tile(signs, 4))) == {"duplicates"}
    assert leaks(rcc.audit(pairs * 4, np.tile(signs, 4), groups=list(range(60)) * 4)) == set()


@given(st.integers(0, 99), st.floats(1e-6, 1e6), st.floats(-100, 100), st.booleans(), st.booleans())
def test_a_copy_is_found_in_any_units_and_row_order(seed, scale, shift, mirrored, relabelled):
    pairs, signs = fair(3, seed)
    x, y = pairs[1]
    copy = ((x[::-1] + shift) * scale, y[::-1])[:: -1 if mirrored else 1]
    copies = Copies()
    copies.add("train", Corpus.of(pairs * 2, np.tile(signs, 2)))
    copies.add(
        "test", Corpus.of([copy], [signs[1] * (-1) ** (mirrored + relabelled)], groups=["new"])
    )
    records = copies.records()
    assert [record["count"] for record in records] == [not mirrored, mirrored, 0]
    assert "3 more have one within" in records[0]["message"]
    assert records[mirrored]["conflicting_labels"] == relabelled
    assert records[mirrored]["examples"] == [
        [{"split": "train", "id": "2"}, {"split": "test", "id": "1"}]
    ]


def test_pairs_that_merely_share_ranks_or_counts_are_no_copies():
    x, coins = np.linspace(0, 2, 100), np.arange(100) % 2
    other = np.random.default_rng(0).permutation(coins)
    copies = Copies()
    copies.add("all", Corpus.of([(x, x**2), (x, x**3), (coins, coins), (other, other)], [1] * 4))
    assert [record["count"] for record in copies.records()] == [0, 0]


def test_distance_tells_like_pairs_from_unlike():
    like, unlike = (
        rcc.audit(*fair(), unlabelled=fair(30, 1, change=change)[0]).checks[-1]
        for change in (lambda c, e: (c, e), lambda c, e: (np.exp(c), np.round(e)))
    )
    assert not like["leak"] and like["told_apart"] < 0.7
    assert unlike["leak"] and unlike["far_share"] > 0.9 and unlike["told_apart"] > 0.9


def test_one_large_group_does_not_hide_distance():
    odd = fair(12, 1, change=lambda c, e: (np.exp(c), np.round(e)))[0]
    audit = rcc.audit(*fair(60), groups=["a"] * 58 + ["b"] * 2, unlabelled=odd)
    assert leaks(audit) == {"distance"}


def test_a_group_in_two_splits_is_a_leak_and_passes_for_no_other():
    lengths = iter(np.repeat(np.random.default_rng(0).permutation(30) + 80, 6))
    pairs, signs = fair(180, rows=lambda rng, sign: next(lengths))
    labels = np.repeat(signs[:30], 6)
    pairs = [pair[:: a * b] for pair, a, b in zip(pairs, signs, labels, strict=True)]
    audit = rcc.audit(pairs, labels, groups=np.repeat(range(30), 6), splits=["a", "b"] * 90)
    assert [(leak["check"], leak["count"]) for leak in audit.leaks] == [("shared_groups", 30)]


def test_an_audit_that_could_not_check_directions_says_so():
    audit = rcc.audit(fair(20)[0], [0] * 20)
    assert "incomplete" in str(audit) and not audit.to_dict()["directions_checked"]


def test_wilsons_interval_has_its_tabulated_value():
    assert wilson_interval(0, 10) == pytest.approx([0, 0.2775], abs=1e-4)
    assert wilson_interval(0.5, 100) == pytest.approx([0.4038, 0.5962], abs=1e-4)


def test_bad_pairs_are_left_out_and_too_few_refused():
    pairs, signs = fair(12)
    with pytest.warns(rcc.InputWarning, match="Left out 1 "):
        assert "so few" in str(rcc.audit([*pairs, ([1, 1], [1, 2])], [*signs, 1]))
    with pytest.raises(rcc.InputError, match="needs 10"):
        rcc.audit(pairs[:5], signs[:5])
    with pytest.raises(rcc.InputError, match="12 pairs but 1 splits"):
        rcc.audit(pairs, signs, splits=["train"])


def test_the_command_takes_files_or_a_corpus_as_splits(cli, small_corpus, tmp_path):
    train, test = small_corpus[:30], small_corpus[28:40]
    test = replace(test, pairs=test.pairs.swapped())
    files = [
        write_pairs_file(tmp_path / f"{n}.csv", c.pairs, c.labels)
        for n, c in enumerate((train, test))
    ]
    for name, part in (("train", train), ("test", test)):
        write_shard(part, tmp_path / "corpus" / name / "part-000000.parquet")
    for paths in (files, [tmp_path / "corpus"]):
        code, out, _ = cli("audit", *paths, "--json")
        found = json.loads(out)
        assert (code, sorted(found["splits"].values())) == (0, [12, 30])
        assert (found["leaks"][-1]["check"], found["leaks"][-1]["count"]) == ("mirror_images", 2)

    pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3))).add_prefix("c").to_csv(
        tmp_path / "own.csv", index=False
    )
    code, out, _ = cli(
        "audit", files[0], "--unlabelled", tmp_path / "own.csv", "--plot", tmp_path / "map.svg"
    )
    assert code == 0 and "of 3) lie far" in out
    assert "t-SNE" in (tmp_path / "map.svg").read_text()
    assert cli("audit", files[0], files[0])[0] == cli("audit", files[0], "--margin", 2)[0] == 2
