"""Generate the Python code of proto/ into src/; with --check, only say whether it is current.

Files are generated elsewhere and moved in one by one, so that a running program or a second
generator never meets half a file.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO, SOURCE = ROOT / "proto", ROOT / "src"
GENERATED = "*/v1/*_pb2*.py*"


def generate(folder: Path) -> None:
    protos = sorted(PROTO.rglob("*.proto"))
    services = [path for path in protos if "\nservice " in path.read_text()]
    # protoc finds mypy-protobuf's plug-ins on the PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for files, outputs in (
        (protos, [f"--python_out={folder}", f"--mypy_out=quiet:{folder}"]),
        (services, [f"--grpc_python_out={folder}", f"--mypy_grpc_out=quiet,only_sync:{folder}"]),
    ):
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", *outputs, *files]
        if files and subprocess.call(command, env=os.environ | {"PATH": path}):
            sys.exit(1)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(GENERATED)}


def main() -> None:
    (ROOT / ".tools").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as scratch:
        generate(Path(scratch))
        new, old = contents(Path(scratch)), contents(SOURCE)
        stale = sorted(name for name in new | old if new.get(name) != old.get(name))
        if stale and "--check" in sys.argv:
            sys.exit(f"not current, run `make proto`: {', '.join(map(str, stale))}")
        for name in stale:
            if name in new:
                (scratch / name).replace(SOURCE / name)
            else:
                (SOURCE / name).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
