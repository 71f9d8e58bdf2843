"""Photometric bands: response curves and the conventions of quoted flux densities."""

from sedcat.processors.physics.bands.band import Band, build_band
from sedcat.processors.physics.bands.builtin import get_builtin_band, list_builtin_bands
from sedcat.processors.physics.bands.spellings import resolve_band

__all__ = ["Band", "build_band", "get_builtin_band", "list_builtin_bands", "resolve_band"]
