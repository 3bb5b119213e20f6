"""The package as a user gets it, away from the checkout."""

import re
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support.operator import ROOT
from tests.support.options import commands


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, **options)


@pytest.mark.slow
def test_the_wheel_carries_the_registries_and_nothing_but_ladder(ladder, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("quality_ladder-*.whl"))) as wheel:
        tops = {name.split("/")[0] for name in wheel.namelist() if ".dist-info/" not in name}
        assert "ladder/py.typed" in wheel.namelist()
        wheel.extractall(site := tmp_path / "site")
    assert tops == {"ladder"}
    ladder.env["PYTHONPATH"], ladder.in_process = str(site), False
    for name in ("wave7_models", "agents"):
        assert ladder("validate-ladder", name).out.startswith(str(site))
    assert ladder.ask("--regex", "P")["status"] == "accepted"


@pytest.mark.slow
def test_a_program_is_type_checked_against_the_wheel(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", env := tmp_path / "env")
    site = next(env.glob("lib/*/site-packages"))
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    program = (ROOT / "tests/data/typed_program.py").read_text()
    (tmp_path / "right.py").write_text(program)
    (tmp_path / "wrong.py").write_text(
        program.replace("schema=", "shema=").replace("max_", "most_")
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", env / "bin/python"]
    said = subprocess.run(
        [*mypy, "right.py", "wrong.py"], cwd=tmp_path, capture_output=True, text=True
    )
    errors = re.findall(r"(\w+)\.py:\d+: error: (.*?\".*?\")", said.stdout)
    assert errors == [
        ("wrong", f'Unexpected keyword argument "{x}"') for x in ("shema", "most_tokens")
    ]
    assert "Found 2 errors" in said.stdout


@pytest.mark.slow
def test_every_command_runs_as_a_process_of_its_own(ladder, server):
    """Most tests share a process, where a missing import can go unnoticed."""
    ladder.in_process = False
    server.on("small", "Lyon")
    table = "task,model,passed,cost_usd\n" + "".join(f"{n},a,1,1\n{n},b,0,0.1\n" for n in range(40))
    rows = ("Row {{n}}", "--batch", ladder.batch({"n": n} for n in range(3)), "--equals", "Paris")
    first, second, third = ladder.rows("dispatch", *rows, "--key", "k", code=3)
    runs = [
        (0, "promote", first["staged"]["id"]),
        (0, "discard", second["staged"]["id"]),
        (0, "verify", third["id"], "--accept"),
        (0, "stage", third["id"], "--force"),
        (0, "calibrate", "k", "--match", 0.5, "--auto-climb", "--budget", 1),
        (0, "trial", *rows, "--budget", 1),
        (0, "tune", ladder.write("outcomes.csv", table)),
        (0, "new", "job"),
        (0, "run", "job.yaml", "--dry-run"),
        (0, "show", first["id"]),
        (0, "results", "k"),
        (0, "prune", "--older-than", "1d"),
        (0, "mcp", "--budget", 1),
        (2, "apply", first["id"]),
        (2, "review"),
        (2, "migrate"),
        *((0, name) for name in ("collect", "queue", "log", "report", "lanes", "prices", "init")),
        (0, "validate-ladder"),
    ]
    for code, *words in runs:
        ladder(*words, code=code)
    assert {"dispatch", *(each[1] for each in runs)} == set(commands())


@pytest.mark.live
def test_it_installs_from_a_git_url_into_a_new_environment(ladder, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the project is not a git checkout")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", f"git+{ROOT.as_uri()}")

    def installed(*words, code=0):
        return ladder(*words, executable=tmp_path / "env/bin/ladder", code=code)

    assert installed("validate-ladder", "local").out.startswith(str(tmp_path / "env"))
    assert installed("dispatch", "Capital?", "--regex", "P").out == "Paris\n"
    assert "`local` extra is not" in installed("dispatch", "Hi", "--registry", "local", code=5).err
