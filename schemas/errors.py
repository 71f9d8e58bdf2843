"""The exceptions that sedcat raises for expected errors."""

from collections.abc import Iterable
from difflib import get_close_matches


class SedcatError(Exception):
    """An error that the user can correct. The command line prints it without a traceback.

    Examples
    --------
    >>> try:
    ...     catalog.get_posterior("SIM-0001")
    ... except sedcat.SedcatError as error:
    ...     print(error)
    No object 'SIM-0001'. Did you mean 'SIM-001'...
    """


class Skip(SedcatError):
    """The data cannot support this result. Raised by a processor, it becomes a `skipped` row."""


def suggest_names(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests close matches to `word`, or an empty string.

    >>> suggest_names("treshold", ["threshold", "seed"])
    " Did you mean 'threshold'?"
    """
    by_folded = {choice.casefold(): choice for choice in choices}
    close_matches = get_close_matches(word.casefold(), by_folded, n=3)
    return (
        f" Did you mean {' or '.join(repr(by_folded[n]) for n in close_matches)}?"
        if close_matches
        else ""
    )
