import numpy as np
import pytest

import graphkernels as gk


@pytest.fixture(scope="session")
def small(mutag):
    """A third of MUTAG, with named classes."""
    return gk.Dataset(mutag.graphs[::3], np.where(mutag.targets[::3] == 1, "mutagen", "inert"), "small")
