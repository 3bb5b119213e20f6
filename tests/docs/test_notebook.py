"""The example notebook, in a real Jupyter kernel."""

import json

import nbclient
import nbformat
import pytest

from tests.support.operator import ROOT


@pytest.mark.slow
def test_the_notebook_labels_a_frame_with_no_key(ladder):
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    probe = "print(len(labelled), labelled['answer.urgent'].dtype, set(labelled['ladder_status']))"
    notebook.cells.append(nbformat.v4.new_code_cell(probe))
    env = {name: ladder.env[name] for name in ("PATH", "HOME")}
    nbclient.NotebookClient(notebook, timeout=300).execute(cwd=ladder.folder, env=env)
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "Triage(team=" in shown and "at least 95% of these 600 answers" in shown
    assert "600/600" in shown and "600 bool {'accepted'}" in shown
