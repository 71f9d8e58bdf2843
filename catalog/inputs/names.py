"""Map the spellings and aliases of an object name to its canonical name."""

import re
import unicodedata
from collections.abc import Collection
from typing import TYPE_CHECKING

from sedcat.schemas.errors import SedcatError, suggest_names

if TYPE_CHECKING:
    from sedcat.store.snapshot import Snapshot

_MAX_PREFILTERED_NAMES = 20
_DASHES = re.compile("[‐‑‒–—−]")
_GAP_IN_NUMBER = re.compile(r"(?<=\d)[\s_]+(?=\d)")
_GAP = re.compile("[\\s_\u200b\ufeff]+")


def normalize_whitespace(name: str) -> str:
    """Collapse whitespace and apply Unicode NFC normalisation."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def make_name_key(name: str) -> str:
    """Return a key that ignores case and separators, except between digits (1_11, 11_1).

    >>> make_name_key("Mrk 231") == make_name_key("MRK231") == make_name_key("mrk_231")
    True
    """
    text = _DASHES.sub("-", unicodedata.normalize("NFKC", name).casefold())
    return _GAP.sub("", _GAP_IN_NUMBER.sub("\0", text))


def build_spelling_query(names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return SQL and parameters for the stored spellings that may have the key of one of `names`.

    The columns are `spelling`, `object` and `is_listed`.
    """
    # A key preserves each run of digits, so a substring test excludes most ASCII spellings.
    runs = [""]
    if len(names) <= _MAX_PREFILTERED_NAMES:
        runs = [max(["", *re.findall("[0-9]+", make_name_key(name))], key=len) for name in names]
    parameters = {f"run{index}": run for index, run in enumerate(set(runs))}
    tests = [f"contains(spelling, ${name})" for name in parameters]
    condition = " OR ".join([*tests, "strlen(spelling) != length(spelling)"])
    sources = (
        ("objects", "object", True),
        ("aliases", "alias", True),
        ("spectra", "object", False),
        ("photometry", "object", False),
    )
    queries = (
        f"SELECT {'' if is_listed else 'DISTINCT '}{column} AS spelling, object, "
        f"{is_listed} AS is_listed FROM stored.{table} "
        f"WHERE {condition.replace('spelling', column)}"
        for table, column, is_listed in sources
    )
    return " UNION ALL ".join(queries), parameters


def find_object(snapshot: Snapshot, name: str) -> str:
    """Return the canonical name for a name or alias, or raise with close matches."""
    name = str(name)
    if snapshot.fetch_rows("SELECT 1 FROM stored.objects WHERE object = $name", name=name):
        return name
    query, parameters = build_spelling_query([name])
    key = make_name_key(name)
    for spelling, found, _ in snapshot.fetch_rows(f"{query} ORDER BY 3 DESC", **parameters):
        if make_name_key(spelling) == key:
            return str(found)
    query, parameters = build_spelling_query([""])
    similar = snapshot.fetch_rows(
        f"SELECT spelling FROM ({query}) "
        "ORDER BY jaro_winkler_similarity(lower(spelling), lower($name)) DESC LIMIT 50",
        name=name,
        **parameters,
    )
    raise SedcatError(f"No object {name!r}.{suggest_names(name, (row[0] for row in similar))}")
