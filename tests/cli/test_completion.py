"""Tab, pressed in a real bash."""

import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("longline expo", "longline export"),
        ("longline run --retr", "longline run --retry-failed"),
        ("longline init --template cata", "longline init --template catalogue"),
        ("longline run noti", "longline run notices.yaml"),
        ("longline search word cra", "longline search word crawls/"),
    ],
)
def test_tab_completes_commands_options_choices_and_paths(typed, completed, tmp_path, program):
    (tmp_path / "crawls").mkdir()
    (tmp_path / "notices.yaml").touch()
    (tmp_path / "rc").write_text('eval "$(_LONGLINE_COMPLETE=bash_source longline)"; PS1="ready> "')
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "TERM": "dumb"}
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    bash = [program("bash"), "--rcfile", "rc", "-i"]
    with subprocess.Popen(bash, cwd=tmp_path, env=env, start_new_session=True, **streams) as shell:
        try:
            read_until(ours, "ready> ")
            os.write(ours, f"{typed}\t".encode())
            assert completed in read_until(ours, completed)
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


def read_until(terminal, text):
    screen = ""
    while text not in screen and select.select([terminal], [], [], 30)[0]:
        screen += os.read(terminal, 4096).decode().replace("\a", "")
    return screen
