import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.cli import COMMANDS, main

FIELDS = {"id", "x", "y", "rows", "dropped_rows", "score", "verdict", "reason", "model"}


@pytest.fixture
def frame(parabola):
    other = np.random.default_rng(1).random(500)
    return pd.DataFrame(
        {"id": range(1, 501), "Dose": parabola[0], "=Other": other, "Response": parabola[1]}
    )


@pytest.fixture
def predict(cli, tmp_path):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return cli("predict", tmp_path / "table.csv", *flags)

    return run


def answer(result):
    assert result[0] == 0, result[2]
    return json.loads(result[1])


def test_two_columns_in_any_letter_case(predict, frame, parabola):
    (record,) = answer(predict(frame, "--columns", "dose", "RESPONSE", "--json"))
    assert record.keys() >= FIELDS
    assert (record["x"], record["y"], record["verdict"]) == ("Dose", "Response", "forward")
    assert record["score"] == rcc.infer(*parabola).score


def test_a_wide_table_is_ranked_without_its_id_column(predict, frame):
    result = predict(frame, "--json")
    assert [answer(result)[0][key] for key in "xy"] == ["Dose", "Response"]
    assert len(answer(result)) == 3 and "'id' is left out" in result[2]
    assert "Dose    Response" in predict(frame)[1]


def test_names_stay_text_in_csv(predict, frame):
    rows = list(csv.DictReader(io.StringIO(predict(frame, "--target", "response", "--csv")[1])))
    assert [(row["x"], row["y"]) for row in rows] == [("Dose", "Response"), ("'=Other", "Response")]


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_extreme_magnitudes_give_the_same_answer(predict, frame, parabola, scale):
    (record,) = answer(predict(frame[["Dose", "Response"]] * scale, "--json"))
    assert record["score"] == pytest.approx(rcc.infer(*parabola).score, abs=0.01)


def test_infinities_and_sentinels_are_dropped_and_counted(predict, frame):
    frame.loc[:2, "Dose"] = [np.inf, -np.inf, -200]
    (record,) = answer(predict(frame[["Dose", "Response"]], "--na", "-200", "--json"))
    assert (record["rows"], record["dropped_rows"]) == (497, 3)


def test_ten_rows_are_too_little_data(predict, frame):
    code, output, _ = predict(frame[:10], "--columns", "Dose", "=Other")
    assert code == 0 and "Too little data" in output.splitlines()[0]


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda f: f.assign(Dose=7), ["--columns", "Dose", "Response"], "'Dose' is constant"),
        (lambda f: f, ["--columns", "Dos", "Response"], "Dose"),
        (
            lambda f: f.rename(columns={"=Other": "Dose"}),
            ["--columns", "Dose", "Response"],
            "Dose#2",
        ),
        (lambda f: f[["Dose"]], [], "two usable columns"),
        (lambda f: f.iloc[:0, :0], [], "empty"),
        (lambda f: f, ["--columns", "Dose", "Response", "--model", "nowhere"], "not a saved model"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(predict, frame, change, flags, message):
    code, output, errors = predict(change(frame), *flags, "--json")
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_750_000_mixed_rows(predict):
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=750_000)
    frame = pd.DataFrame(
        {
            "city": np.array(["Oslo", "Lima", "Pune", "Kyiv"])[group],
            "rent": (group**2 + rng.normal(size=len(group))).round(3),
        }
    )
    (record,) = answer(predict(frame, "--json"))
    assert record["rows"] == 750_000 and record["score"] > 0.3


@pytest.mark.parametrize(
    ("path", "columns", "rows"),
    [
        # -200 stands for missing.
        ("as-saved/AirQualityUCI.csv", ["T", "RH"], 9357 - 366),
        ("as-saved/GLB.Ts+dSST.csv", ["Year", "Jan"], 138),
        ("tables/auto-mpg.data", ["4", "1"], 392),
    ],
)
def test_files_as_people_saved_them(cli, public_data, path, columns, rows):
    assert (
        answer(cli("predict", public_data / path, "--columns", *columns, "--json"))[0]["rows"]
        == rows
    )


def test_a_collection_gives_a_submission_despite_a_bad_pair(cli, tmp_path, parabola):
    x, y = (" ".join(map(repr, values.tolist())) for values in parabola)
    (tmp_path / "pairs.csv").write_text(f"SampleID,A,B\ngood,{x},{y}\nbad,1 2 3,1 2\n")
    lines = cli("predict", tmp_path / "pairs.csv", "--submission")[1].splitlines()
    assert lines == ["SampleID,Target", f"good,{rcc.infer(*parabola).score}", "bad,0.0"]
    assert answer(cli("predict", tmp_path / "pairs.csv", "--json"))[1]["verdict"] == "invalid"


def test_evaluate_scores_tuebingen_beside_its_controls(cli, public_data, tmp_path):
    figures = answer(
        cli("evaluate", public_data / "tuebingen", "--json", "--plot", tmp_path / "curves.png")
    )
    low, high = figures["accuracy_interval"]
    assert figures["pairs"] == 102 and low < figures["accuracy"] < high
    assert figures["baselines"].keys() == {"marginals_only", "reci", "igci"}
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_standard_input_with_short_non_ascii_names():
    rows = "".join(f"{i};{i * i % 7},5\n" for i in range(9))
    command = [sys.executable, "-m", "rcc", "predict", "-", "--json"]
    output = subprocess.run(
        command, input=f"Δt;CO₂\n{rows}".encode(), capture_output=True, check=True
    )
    (record,) = json.loads(output.stdout)
    assert (record["x"], record["y"], record["rows"]) == ("Δt", "CO₂", 9)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: rcc-causal {command}" in capsys.readouterr().out


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "rcc", "--help"]
    assert "numpy" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "library.py").write_text(
        "from rcc.support.compiled import kernel\nprint(kernel(lambda a: a + 1)(1))"
    )
    (tmp_path / "__pycache__").touch()
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path / "__pycache__"),
        "NUMBA_CACHE_DIR": "",
    }
    assert (
        subprocess.check_output([sys.executable, tmp_path / "library.py"], env=environment).strip()
        == b"2"
    )
