"""Bayesian SED fits and spectral similarity networks for surveys of dusty galaxies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sedcat.api.catalog import Catalog
    from sedcat.api.fitting import fit
    from sedcat.api.posterior import Posterior
    from sedcat.schemas.errors import SedcatError

__version__ = "0.2.0"
__all__ = ["Catalog", "Posterior", "SedcatError", "__version__", "fit"]

_EXPORTS = {
    "Catalog": "sedcat.api.catalog",
    "Posterior": "sedcat.api.posterior",
    "SedcatError": "sedcat.schemas.errors",
    "fit": "sedcat.api.fitting",
}


def __getattr__(name: str) -> Any:
    # Lazy, because every worker and `--help` import this module.
    if name not in _EXPORTS:
        raise AttributeError(f"module 'sedcat' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
