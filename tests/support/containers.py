"""Compose's services without a Docker engine.

Each gets the command, environment, user, volumes and read-only root that compose resolves, inside
bubblewrap. The programs are this machine's own, in place of the image's.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.compose import ROOT

# As the images have them.
USERS = {"redis": 999, "nobody": 65534}
OUR_USER = "10001"
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys")
OUR_IMAGE = (sys.base_prefix, sys.prefix, ROOT / "src", ROOT / "services", ROOT / ".tools")
PROGRAMS = Path(sys.executable).parent


class Container:
    def __init__(self, name, config, machine):
        self.name, self.config, self.machine = name, config, machine
        user = config.get("user", OUR_USER).split(":")[0]
        self.uid = USERS.get(user) or int(user)
        self.log = machine.folder / f"{name}.log"
        self.process = None

    def command(self, *arguments):
        """What runs `arguments` in this container, and the environment for that."""
        user = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]
        environment = self.config["environment"].items()
        variables = {name: value for name, value in environment if value is not None}
        variables |= {"PATH": f"/stand-ins:{PROGRAMS}:{os.environ['PATH']}", "HOME": "/tmp"}
        wrapped = [*self.machine.enter, "bwrap", *self._mounts(), *user, *arguments]
        return [str(part) for part in wrapped], variables

    def start(self):
        program = self.config.get("entrypoint") or ["system-switch"]
        command, variables = self.command(*program, *self.config.get("command") or ())
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def run(self, *arguments):
        command, variables = self.command(*arguments)
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    def healthy(self):
        """By compose's own health check."""
        assert self.process.poll() is None, self.log.read_text()
        return self.run(*self.config["healthcheck"]["test"][1:]).returncode == 0

    def send(self, number):
        with suppress(FileNotFoundError, ProcessLookupError):
            pid = self.process.pid
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                os.kill(int(child), number)

    def stop(self, number=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.send(signal.SIGCONT)
            self.send(number)
            self.process.wait(30)

    def _mounts(self):
        mounts = ["--dev", "/dev", "--proc", "/proc"]
        for path in map(Path, (*SYSTEM, *OUR_IMAGE)):
            mounts += [part for parent in path.parents[-2::-1] for part in ("--dir", parent)]
            mounts += ["--ro-bind-try", path, path]
        for path in ("/dev/shm", *self.config.get("tmpfs", ["/tmp"])):
            mounts += ["--perms", "1777", "--tmpfs", path]
        mounts += ["--ro-bind", self.machine.stand_ins, "/stand-ins"]
        for volume in self.config.get("volumes", ()):
            source = Path(volume["source"])
            if not volume.get("read_only"):
                # Also the checkout, which `cli` may write to.
                source = self.machine.volume(source.name)
                shutil.chown(source, self.uid, self.uid)
            mounts += ["--ro-bind" if volume.get("read_only") else "--bind", source]
            mounts += [volume["target"]]
        if self.config.get("read_only"):
            mounts += ["--remount-ro", "/"]
        return [*mounts, "--chdir", self.config.get("working_dir", "/")]
