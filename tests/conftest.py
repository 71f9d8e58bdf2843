import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    f"tests.support.{path.stem}" for path in sorted(Path(__file__).parent.glob("support/*.py"))
]

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure(config):
    """Use one temporary emulator cache for the run. xdist workers inherit the variable."""
    if "SEDCAT_CACHE_DIR" not in os.environ:
        directory = tempfile.TemporaryDirectory(prefix="sedcat-cache-")
        os.environ["SEDCAT_CACHE_DIR"] = directory.name
        config.add_cleanup(directory.cleanup)


@pytest.fixture(scope="session")
def shared():
    """The directory of real data and reference values that sits beside the checkout."""
    if not (SHARED / "data").is_dir():
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI needs the reference data in {SHARED}")
        pytest.skip(f"no reference data in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def empty_catalog_directory(tmp_path_factory):
    from sedcat import Catalog

    return Catalog.init(tmp_path_factory.mktemp("empty") / "catalog").path


@pytest.fixture
def catalog(empty_catalog_directory, tmp_path):
    """A copy, which is much quicker than `Catalog.init`."""
    from sedcat import Catalog

    return Catalog(shutil.copytree(empty_catalog_directory, tmp_path / "catalog"))
