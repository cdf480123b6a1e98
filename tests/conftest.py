import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which is not part of the project."""
    if not (folder := os.environ.get("CIBR_TEST_DATA")):
        pytest.skip("needs real data: set CIBR_TEST_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CIBR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
