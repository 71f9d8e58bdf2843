"""The demo's output directory, identified by a marker file."""

from pathlib import Path

from sedcat.schemas.errors import SedcatError

MARKER_FILE = "SIMULATED.txt"
_MARKER_TEXT = """\
`sedcat demo` made this catalogue. Its galaxies, SIM-001 and so on, are simulated: none is real.
Their spectra and photometry are sedcat's built-in models plus noise, and the values that went
in are the true_* columns of the view `objects`.
"""


def mark_demo_directory(directory: Path) -> None:
    """Write the marker file into a new or empty directory. Idempotent."""
    if (directory / MARKER_FILE).is_file():
        return
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise SedcatError(
            f"{directory} already holds something else, and the demo's simulated galaxies must not "
            "mix with it. Name a new or empty directory."
        )
    directory.mkdir(parents=True, exist_ok=True)
    (directory / MARKER_FILE).write_text(_MARKER_TEXT, encoding="utf-8")
