import shutil

import pytest

from rcc.cli import main
from rcc.errors import InputError
from rcc.ops.pipeline.params import check_learners, load_params
from rcc.ops.pipeline.scaffold import apply_preset
from rcc.support.settings import read_yaml
from tests.conftest import ROOT

PRESETS = sorted(path.stem for path in (ROOT / "pipelines" / "presets").glob("*.yaml"))


@pytest.fixture
def params_file(tmp_path):
    shutil.copytree(ROOT / "pipelines", tmp_path / "pipelines")
    return shutil.copy(ROOT / "params.yaml", tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("  rows:", "  paper: {knot: 5}\n    rows:", "simulate.mother.paper.knot: unknown key"),
        ("seed:", "sede:", "sede: unknown key"),
        ("max_features:", "max_feature:", "train.rcc.max_feature: unknown key"),
        ("bandwidth:", "bandwith:", "embed.rcc.bandwith: unknown key"),
        ("{low: 1,", "{lo: 1,", "train.rcc.min_samples_leaf.lo: unknown key"),
        ("n_estimators: [100,", "n_estimators: [many,", "train.rcc.n_estimators: .*'many'"),
        ("learners: [rcc", "learners: [rc", "no learner 'rc'"),
        (
            "  rows:",
            "  paper: {knots: 0}\n    rows:",
            "paper.knots: Input should be greater than 0",
        ),
        ("seed: 0", "seed: [0", "cannot be read"),
    ],
)
def test_a_mistake_is_named(params_file, right, wrong, message):
    assert right in params_file.read_text()
    params_file.write_text(params_file.read_text().replace(right, wrong, 1))
    with pytest.raises(InputError, match=message):
        check_learners(load_params(params_file))


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_valid_and_the_default_undoes_it(params_file, preset, monkeypatch):
    monkeypatch.setenv("RCC_WORKSPACE", str(params_file.parent))
    assert main(["preset", preset]) == 0
    check_learners(load_params(params_file))
    apply_preset(params_file.parent, "default")
    assert read_yaml(params_file) == read_yaml(ROOT / "params.yaml")
    assert params_file.read_text().count("#") == (ROOT / "params.yaml").read_text().count("#")
