"""Data files of other packages."""

from importlib.util import find_spec
from pathlib import Path


def find_data_directory(package: str) -> Path:
    """The package's `data` directory, located without the cost of importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / "data"
