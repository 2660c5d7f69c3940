import os
import subprocess
import sys
from pathlib import Path

import pytest

import toprope

KERNELS = Path(__file__).with_name("kernels.asc")
PROJECT = Path(__file__).with_name("project")


@pytest.fixture(scope="session")
def kernels():
    return toprope.load(KERNELS)


@pytest.fixture
def line_of():
    lines = KERNELS.read_text().splitlines()
    return lambda text: next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, with tmp_path after the toolkit on its path."""

    def run(script, **variables):
        environment = {**os.environ, "PYTHONPATH": f"{os.environ['PYTHONPATH']}:{tmp_path}", **variables}
        return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def operators():
    return toprope.load(PROJECT)
