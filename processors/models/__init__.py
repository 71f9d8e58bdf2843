"""The built-in model libraries: analytic infrared models, and the panchromatic components."""

from sedcat.processors.models.panchromatic import LIBRARY_KINDS

BUILTIN_LIBRARY_KINDS = LIBRARY_KINDS
"""The `Library.kind` of each built-in library that fits evaluate without an emulator."""
EMULATED_LIBRARIES = ("greybody", "starburst", "stars", "torus", "torus_dust")
BUILTIN_LIBRARIES = (*EMULATED_LIBRARIES, *BUILTIN_LIBRARY_KINDS)
