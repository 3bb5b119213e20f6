import subprocess

import pytest

from tests.support.repository import BROKEN


@pytest.fixture
def git(ladder):
    def run(*words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.check_output(command, cwd=ladder.folder, env=ladder.env, text=True)

    run("init", "-q")
    ladder.write("calc.py", BROKEN)
    ladder.write("tests/test_calc.py", "assert add(1, 1) == 2\n")
    ladder.write(".gitignore", ".venv\n")
    run("add", ".")
    run("commit", "-qm", "Start")
    return run
