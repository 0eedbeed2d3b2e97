"""What only a Docker engine shows: the real images, their users, Grafana and restart policies."""

import json
import os
import subprocess

import httpx
import pytest
from dotenv import dotenv_values, set_key

from support.commands import switch
from support.compose import ROOT, compose_command
from support.waiting import eventually

pytestmark = pytest.mark.long

GRAFANA = "http://127.0.0.1:3000"


@pytest.fixture(scope="module")
def env_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docker")
    switch("init", cwd=folder)
    set_key(folder / ".env", "SWITCH_PLAYLIST_MAPS", "")
    return folder / ".env"


@pytest.fixture(scope="module")
def compose(env_file):
    def run(*arguments):
        command = [*compose_command(env_file), "--project-name=system-switch-test", *arguments]
        return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)

    try:
        run("up", "--detach", "--build", "--wait")
        yield run
    finally:
        run("down", "--volumes")


@pytest.fixture
def grafana(compose, env_file):
    password = dotenv_values(env_file)["SWITCH_GRAFANA_PASSWORD"]
    with httpx.Client(base_url=GRAFANA, auth=("admin", password)) as client:
        yield client


def containers(compose):
    rows = map(json.loads, compose("ps", "--format=json").splitlines())
    return {row["Service"]: row["ID"] for row in rows}


def query(grafana, expression):
    path = "/api/datasources/proxy/uid/switch-prometheus/api/v1/query"
    result = grafana.get(path, params={"query": expression}).json()["data"]["result"]
    return [float(series["value"][1]) for series in result]


def test_a_game_is_played_and_shows_in_grafana(compose, grafana, tmp_path):
    as_me = [f"--user={os.getuid()}:{os.getgid()}", f"--volume={tmp_path}:/out"]
    compose(
        "run", "--rm", "--build", *as_me, "cli", "play", "--on=127.0.0.1:7400", "--out=/out/run"
    )
    assert json.loads((tmp_path / "run/summary.json").read_text())["exited"]
    eventually(lambda: query(grafana, "switch_game_exits_total") == [1])
    assert set(query(grafana, "up")) == {1}


def test_grafana_has_every_dashboard_and_no_default_password(grafana):
    shipped = {f"switch-{path.stem}" for path in ROOT.glob("deploy/grafana/dashboards/*.json")}
    assert {board["uid"] for board in grafana.get("/api/search").json()} == shipped
    assert grafana.get("/api/search", auth=("admin", "admin")).status_code == 401


def test_no_container_runs_as_root(compose):
    for service in containers(compose):
        assert compose("exec", "-T", service, "id", "-u").strip() != "0", service


def test_a_changed_model_line_replaces_one_container(compose, env_file):
    before = containers(compose)
    set_key(env_file, "SWITCH_ACTOR", "random")
    compose("up", "--detach", "--wait")
    assert [name for name, now in containers(compose).items() if now != before[name]] == ["actor"]


def test_a_service_that_ends_is_started_again(compose):
    gate = containers(compose)["gate"]
    subprocess.run(["docker", "exec", gate, "sh", "-c", "kill 1"], check=False)
    restarts = ["docker", "inspect", "--format={{.RestartCount}}", gate]
    eventually(lambda: int(subprocess.check_output(restarts)), period_s=1)
