from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "reports" / "example.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))


@pytest.mark.model
@pytest.mark.kernel
def test_it_runs_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, timeout=1800, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "executed.ipynb")

    def shown(source):
        return [cell.outputs[-1].data for cell in code_cells(notebook) if source in cell.source]

    assert "30 in 1 case" in shown("evalkit.judge(")[0]["text/html"]
    assert "<audio" in shown("report.result(")[0]["text/html"]
    assert "Fisher" in shown("evalkit.compare(")[0]["text/html"]
    assert ["image/png" in data for data in shown(".plot(")] == [True] * 4
    assert len(list(tmp_path.glob("reports/*/report.html"))) == 1
