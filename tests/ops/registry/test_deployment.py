"""What the files under deploy/ promise. tests/workspace/test_team.py runs their commands."""

import re
import shlex
import tomllib
from subprocess import check_output
from urllib.parse import urlsplit

from mlflow.cli import server
from mlflow.server.security_utils import is_allowed_host_header

from rcc.support.settings import read_yaml
from tests.conftest import ROOT

SERVICES = read_yaml(ROOT / "deploy/compose.yaml")["services"]


def test_every_service_has_a_health_check_and_is_published_on_loopback_only():
    assert SERVICES.keys() == {"postgres", "s3", "mlflow", "server"}
    for service in SERVICES.values():
        assert service["healthcheck"]["test"][0] == "CMD"
        assert {port.partition(":")[0] for port in service["ports"]} == {"127.0.0.1"}


def test_no_secret_has_a_default():
    for service in SERVICES.values():
        variables = service["environment"].items()
        secrets = [text for key, text in variables if re.search("PASSWORD|SECRET|TOKEN|AUTH", key)]
        assert secrets and all(re.search(r"\$\{\w+:(\?|-\$\w+})", text) for text in secrets)


def test_the_token_for_labels_is_optional_and_never_empty():
    given = SERVICES["server"]["environment"]["RCC_FEEDBACK_TOKEN"]
    for own, expected in [("label", "label"), ("", "ask"), (None, "ask")]:
        tokens = {"RCC_SERVE_TOKEN": "ask"} | ({} if own is None else {"RCC_FEEDBACK_TOKEN": own})
        # Compose substitutes as the shell does.
        assert check_output(f"printf {given}", shell=True, env=tokens, text=True) == expected


def test_the_image_is_given_what_the_wheel_needs_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]}
    needed.add(wheel["hooks"]["custom"]["path"].partition("/")[0])
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    let_in = {line[1:] for line in lines if line.startswith("!")}
    assert "*" in lines and let_in == needed | {"pyproject.toml", "requirements-all.lock"}


def test_the_manuals_mlflow_server_admits_the_address_that_it_gives_to_colleagues():
    page = (ROOT / "docs/teams.md").read_text().replace("\\\n", "")
    command = shlex.split(re.search(r"^mlflow server (.*)", page, re.M)[1])
    options = server.make_context("server", command).params
    address = urlsplit(re.search(r"MLFLOW_TRACKING_URI=(\S+)", page)[1])
    assert (options["host"], options["port"]) == ("0.0.0.0", address.port)
    assert is_allowed_host_header(options["allowed_hosts"].split(","), address.netloc)
    assert options["cors_allowed_origins"] == address.geturl()
