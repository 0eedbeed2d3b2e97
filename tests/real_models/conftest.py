import os
import subprocess
from pathlib import Path

import httpx
import pytest

from support.hosts import hosts
from support.waiting import eventually, free_port

__all__ = ["hosts"]


class Running:
    """A real model server on a free port. `start` runs it, again if it was stopped."""

    def __init__(self, log):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = log

    def start(self, *command, **variables):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                list(map(str, command)), env=os.environ | variables, stdout=log, stderr=log
            )
        eventually(self._healthy, 180)
        return self

    def llama(self, program, *flags):
        place = ("--host", "127.0.0.1", "--port", self.port, "--offline")
        # One thread leaves the other core to the game, and a busy machine stalls several.
        return self.start(
            program, *flags, *place, "--threads", 1, LLAMA_CACHE=str(self._log.parent)
        )

    def close(self):
        self._process.terminate()
        self._process.wait()

    def _healthy(self):
        assert self._process.poll() is None, self._log.read_text()[-2000:]
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False


@pytest.fixture
def new_server(hosts):
    return lambda: hosts.keep(Running(hosts.folder / "servers.log"))


@pytest.fixture
def models():
    """The folder that setup.sh filled."""
    if not (folder := os.environ.get("SWITCH_TEST_MODELS")):
        pytest.skip("run `make test-models`")
    return Path(folder)


@pytest.fixture
def newer_llama():
    if not (program := os.environ.get("SWITCH_TEST_LLAMA_SERVER")):
        pytest.skip("set SWITCH_TEST_LLAMA_SERVER to a llama-server that has /v1/systemone")
    return program
