import os
from pathlib import Path

import pytest

import graphkernels as gk


@pytest.fixture(autouse=True)
def no_outside_downloads(monkeypatch, tmp_path_factory):
    """Downloads go to a closed loopback port, and the user's own cache is neither read nor written."""
    monkeypatch.setenv("GK_DATA_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("GK_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "downloads"))


@pytest.fixture(scope="session")
def external():
    """`external("GK_DATA_DIR", "NCI1.zip")` is that file. Without it the test is skipped, or in CI fails."""

    def find(variable, name=""):
        folder = os.environ.get(variable)
        if folder and (Path(folder) / name).exists():
            return Path(folder) / name
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs ${variable}/{name}")

    return find


@pytest.fixture(scope="session")
def mutag():
    return gk.load_dataset("MUTAG")
