import pytest

from cibr.engine.training import train
from tests.miniatures import TINY


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A two-stage run on the simulated classroom's pictures. Tests must not change it."""
    return train("simulated", TINY, tmp_path_factory.mktemp("run"))
