import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def compose_command(env_file):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    return [*program, "--project-directory", str(ROOT), "--env-file", str(env_file)]


def resolved(env_file, *profiles):
    """The services as compose resolves them for a machine: its own profiles, or `profiles`."""
    flags = [f"--profile={profile}" for profile in profiles]
    command = [*compose_command(env_file), *flags, "config", "--format=json"]
    clean = {name: os.environ[name] for name in ("PATH", "HOME")}
    return json.loads(subprocess.check_output(command, env=clean))["services"]
