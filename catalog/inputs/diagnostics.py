"""Report every unresolved problem of a table at once, with a command line that resolves them."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from sedcat.inputs.options import ReadOptions
from sedcat.schemas.errors import SedcatError

if TYPE_CHECKING:
    from sedcat.inputs.tables.raw import RawTable

_MAX_TRIALS = 12
_TRIAL_ROWS = 20_000


class Remedy(NamedTuple):
    """A value for one field of `ReadOptions`. For a mapping, `key` selects the entry."""

    option: str
    value: Any
    key: str | None = None


class UnresolvedError(SedcatError):
    """A problem in a table that options can resolve."""

    def __init__(self, message: str, remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(message)
        self.remedies = remedies


def read_or_diagnose[T](
    table: RawTable, read: Callable[[RawTable, bool], T], command: Sequence[str]
) -> T:
    """Call `read(table, False)`. If it fails, apply each remedy in turn to find later problems.

    `read(table, True)` is a trial, and must have no side effects. `command` precedes the options.
    """
    # Only the sample is retained, so `read` can release the cells once it has converted them.
    sample = table.slice_rows(0, _TRIAL_ROWS)
    try:
        return read(table, False)
    except UnresolvedError as error:
        first = error
    messages, remedies, options = [str(first)], first.remedies, table.options
    is_resolved = False
    while remedies and len(messages) <= _MAX_TRIALS:
        options = _apply_remedies(options, remedies)
        try:
            read(replace(sample.slice_rows(), options=options), True)
        except SedcatError as error:
            if str(error) in messages:
                break
            messages.append(str(error))
            remedies = error.remedies if isinstance(error, UnresolvedError) else ()
        else:
            is_resolved = True
            break
    if table.origin and options != table.options:
        scope = "the file" if is_resolved else "past all but the last problem"
        messages += [
            f"This command reads {scope}. Its added values are examples: check each one.",
            "  " + shlex.join([*command, table.display_path, *options.to_arguments()]),
        ]
    raise SedcatError("\n".join(messages)) from None


def _apply_remedies(options: ReadOptions, remedies: Sequence[Remedy]) -> ReadOptions:
    for option, value, key in remedies:
        current = getattr(options, option)
        if key is not None:
            value = {**current, key: value}
        elif isinstance(current, list | tuple):
            value = [*current, value]
        options = replace(options, **{option: value})
    return options
