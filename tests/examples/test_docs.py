"""The harness's page, followed as a user would."""

import re
import shlex
import subprocess
import sys

from support.commands import SWITCH
from support.domains import EXAMPLES

PAGE = (EXAMPLES.parent / "docs" / "harness.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_a_new_domain_is_written_run_replayed_and_forked(tmp_path):
    domain, program = blocks("python")
    (tmp_path / "guess.py").write_text(domain)
    commands = blocks("sh")[0].replace("system-switch", shlex.join(SWITCH))
    said = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, text=True)
    assert "thirteen: done" in said
    assert "agree with the record" in said
    assert "(done) after 2 steps" in said
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
