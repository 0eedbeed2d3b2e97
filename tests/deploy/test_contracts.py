import shutil
import subprocess
import sys
from pathlib import Path

from support.compose import ROOT


def test_the_check_for_breaking_changes_catches_a_renumbered_field(tmp_path):
    proto = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    actor = proto / "system_switch/v1/actor.proto"
    actor.write_text(actor.read_text().replace("string state = 1;", "string state = 100;"))
    buf = Path(sys.executable).with_name("buf")
    check = [buf, "breaking", proto, "--against", proto / "baseline.binpb"]
    result = subprocess.run(check, capture_output=True, text=True)
    assert result.returncode != 0
    assert '"state"' in result.stdout
