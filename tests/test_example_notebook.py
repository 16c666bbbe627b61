from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "reports" / "example.ipynb"
FINDINGS = """
assert set(slices.index[:2]) == {"discount", "distance"}
assert comparison.p_value < 0.05
assert gate
"""
"""What the notebook's text claims, as one more cell."""


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))


@pytest.mark.model
@pytest.mark.kernel
def test_it_runs_in_a_real_kernel_and_finds_what_its_text_says(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(FINDINGS))
    NotebookClient(notebook, timeout=1800, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "executed.ipynb")

    def shown(source):
        return [cell.outputs[-1].data for cell in code_cells(notebook) if source in cell.source]

    assert "text/html" in shown("new = evalkit.run(")[0]
    assert "<audio" in shown("new.result(")[0]["text/html"]
    assert ["image/png" in data for data in shown(".plot")] == [True] * 3
    assert len(list(tmp_path.glob("reports/*/report.html"))) == 1
    assert (tmp_path / "faults.xlsx").is_file()
