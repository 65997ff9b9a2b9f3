import json

import numpy as np
import pandas as pd
import pytest

from rcc.data.collections.series import SeriesReader, is_series_folder
from rcc.data.corpus import split
from rcc.data.series import Series
from rcc.training.own_data import recordings, train_on_series


def runs(path, **settings):
    return [len(run) for run in SeriesReader(**settings).read(path).stretches()]


def test_one_bad_file_does_not_stop_the_rest(cli, tmp_path, decays):
    (tmp_path / "inner").mkdir()
    np.savetxt(tmp_path / "a.txt", decays())
    np.savetxt(tmp_path / "inner" / "b.TXT", decays()[::-1])
    np.savetxt(tmp_path / "c.txt", np.ones(99))
    (tmp_path / "d.txt").write_bytes(b"\0\1\2")
    (tmp_path / "README.txt").write_text("Notes")
    code, out, _ = cli("arrow", tmp_path, tmp_path / "absent.txt", "--json")
    records = json.loads(out)
    assert code == 0
    assert [r["verdict"] for r in records] == [
        "forward",
        "invalid",
        "invalid",
        "backward",
        "invalid",
    ]
    assert records[0]["score"] == -records[3]["score"]
    assert "constant" in cli("arrow", tmp_path)[1]
    assert cli("arrow", tmp_path / "c.txt")[0] == 2


def test_a_table_of_several_variables_needs_a_column(cli, tmp_path, decays):
    days = pd.date_range("2020-01-01", periods=1000)
    frame = pd.DataFrame({"day": days, "flow": decays(), "back": decays()[::-1]})
    frame.to_csv(path := tmp_path / "river.csv", index=False)
    code, _, error = cli("arrow", path)
    assert code == 2
    assert "--column: 'flow', 'back'" in error
    assert "runs backward" in cli("arrow", path, "--column", "back")[1]


@pytest.mark.parametrize("gap", ["", "NaN", "NA"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_a_missing_line_is_a_gap(tmp_path, decays, gap, ending):
    lines = [*map(str, decays(70)), gap, *map(str, decays(80))]
    (tmp_path / "s.txt").write_text(ending.join(lines) + ending, newline="")
    assert runs(tmp_path / "s.txt") == [70, 80]


@pytest.mark.parametrize("frequency", ["h", "D", "B", "MS"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_skipped_date_is_a_gap(tmp_path, decays, frequency, order):
    times = pd.date_range("2001-01-01", periods=151, freq=frequency).delete(70)
    frame = pd.DataFrame({"when": times, "level": decays(150)})[::order]
    frame.to_csv(path := tmp_path / "s.csv", index=False)
    assert runs(path) == [70, 80][::order]
    assert runs(path, equal_steps=True) == [150]


def test_a_date_and_a_clock_column_make_one_time(tmp_path, decays):
    times = pd.date_range("2001-01-01", periods=151, freq="h").delete(70)
    frame = pd.DataFrame({"Date": times.date, "Time": times.time, "level": decays(150)})
    frame.to_csv(tmp_path / "s.csv", index=False)
    assert runs(tmp_path / "s.csv") == [70, 80]


def test_shuffled_dates_are_refused(tmp_path, decays):
    frame = pd.DataFrame({"when": pd.date_range("2001-01-01", periods=200), "level": decays(200)})
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "s.csv", index=False)
    assert "not evenly spaced" in SeriesReader().read(tmp_path / "s.csv").defect()


def test_a_folder_of_pairs_is_no_folder_of_series(tmp_path, decays):
    assert not is_series_folder(tmp_path)
    for number in range(3):
        np.savetxt(tmp_path / f"pair{number}.txt", decays(200).reshape(-1, 2))
    np.savetxt(tmp_path / "pairs_gt.txt", [0, 1] * 50)
    assert not is_series_folder(tmp_path)


def test_public_folders_are_told_apart(public_data):
    found = {path.name for path in public_data.iterdir() if is_series_folder(path)}
    assert found == {"eeg", "series"}


def test_a_recording_and_its_copy_stay_in_one_part(decays):
    gappy = [np.concatenate([decays(60, n), [np.nan], decays(60, n + 50)]) for n in range(10)]
    own = recordings(Series(values, str(n)) for n, values in enumerate([*gappy, *gappy]))
    for part in split(own, {"train": 0.7, "test": 0.3}, 0).values():
        sources = [int(id.partition("#")[0]) % 10 for id in part.pairs.ids]
        assert set(np.unique(sources, return_counts=True)[1]) == {4}


def test_training_learns_the_users_own_arrow(cli, tmp_path, decays):
    """Here time is declared to run against the simulator's arrow."""
    (folder := tmp_path / "series" / "site").mkdir(parents=True)
    for number in range(24):
        np.savetxt(folder / f"{number}.txt", decays(500, number)[::-1])
    model = tmp_path / "model"
    code, out, _ = cli("train", folder.parent, "--learner", "arrow", "--out", model, "--json")
    assert code == 0
    assert json.loads(out)["test"]["accuracy"] == 1
    np.savetxt(tmp_path / "new.txt", decays(500, 99)[::-1])
    np.savetxt(tmp_path / "noise.txt", np.random.default_rng(0).normal(size=500))
    assert "runs forward" in cli("arrow", tmp_path / "new.txt", "--model", model)[1]
    assert "undecided" in cli("arrow", tmp_path / "noise.txt", "--model", model)[1]


def test_simulated_series_can_be_mixed_in(decays):
    own = recordings([Series(decays(100))])
    _, outcome = train_on_series(own, simulated=10)
    assert outcome["series"] == {"train": 1, "calibration": 0, "test": 0, "simulated": 10}
