"""Running cells in a real Jupyter kernel: notebooks.py CELLS.json OUT.ipynb"""

import json
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

if __name__ == "__main__":
    cells = [nbformat.v4.new_code_cell(text) for text in json.loads(Path(sys.argv[1]).read_text())]
    notebook = nbformat.v4.new_notebook(cells=cells)
    # Over files in this folder, so that no port is opened.
    client = NotebookClient(notebook, allow_errors=True)
    client.config.KernelManager.transport = "ipc"
    nbformat.write(client.execute(), sys.argv[2])
