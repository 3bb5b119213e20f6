"""The package as a user gets it, away from the checkout."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.operator import ROOT


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, **options)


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
