import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "tailbound"]


def command(*words, status=0):
    """Runs the command, and returns its output, or its message if it is to fail."""
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done.stdout if status < 2 else " ".join(done.stderr.split())


def command_json(*words, status=0):
    return json.loads(command(*words, "--format", "json", status=status))


def example(name):
    return ROOT / "examples" / f"{name}.toml"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
