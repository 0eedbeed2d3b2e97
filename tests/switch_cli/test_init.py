import os
import pty

from dotenv import dotenv_values

from support.commands import switch


def test_with_no_flags_and_no_terminal_it_writes_one_machines_file(tmp_path):
    result = switch("init", cwd=tmp_path)
    token = dotenv_values(tmp_path / ".env")["SWITCH_TOKEN"]
    assert "http://127.0.0.1:3000" in result.stdout
    assert token not in result.stdout


def test_on_a_terminal_it_asks(tmp_path):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Den\nattic, cellar\nshed\n\n\nlaya\n\n")
    result = switch("init", cwd=tmp_path, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "lan/den.env: game, gate, monitoring" in result.stdout
    assert dotenv_values(tmp_path / "lan/cellar.env")["SWITCH_ACTOR"] == "laya"
    assert dotenv_values(tmp_path / "lan/shed.env")["SWITCH_THINKER"] == "planner"
