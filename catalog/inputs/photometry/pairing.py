"""Pair each flux column with its error, limit and quality columns, from the headings alone."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sedcat.inputs.headings import parse_heading, split_unit

_GAP = r"[\s_.-]*"
_FLUX_WORD = r"flux[\s_]?density|flux|fnu|(?:ab|vega)?mag|mpro"
_ERROR_WORD = r"uncertainty|error|sigma|stdv|err|unc|sig|rms"
# A companion's heading is its flux's, with one of these markers inserted or substituted.
# They are in order of precedence.
_MARKERS = [
    (kind, re.compile(pattern, re.I))
    for kind, pattern in (
        ("sigma", rf"limit{_GAP}sigma|nsigma"),
        ("limit", rf"(?:is{_GAP})?(?:upper{_GAP}limit|uplim|limit|lim|ul)$|^(?:l|lim|ul)_"),
        ("quality", r"flags?|flg|quality|f?qual|^q_"),
        ("inverse_variance", r"ivar"),
        ("error", _ERROR_WORD),
        ("error", r"^[ed]|(?<=[\s_.-])e(?![a-z])|(?<=\d)e$"),
        ("quality", r"^(?-i:[fnr])_"),
    )
]
_FLUX_MARKERS = ("", "f", "s", "flux", "fnu", "mag", "m")
_ERROR_HEADING = re.compile(rf"(?<!d[e])(?:{_ERROR_WORD})|^e[\s_\d]|^e$|^df", re.I)
# The letter in `S60`, `IRAS_S60`, `F870um` and `fIRAC1`, but not in `F606W`.
_FLUX_LETTER = re.compile(r"(?<![^\s_])[FfSs](?=[\d.]+(?:$|[\s_(]|u|mm|[GM]Hz))|^f(?=[A-Z])")
_LABEL_DECORATIONS = (
    re.compile(rf"{_GAP}(?:{_FLUX_WORD})|^[fsm][\s_]+(?=.)", re.I),
    re.compile(r"(?:^|[\s_]+)(?:aper\d*|auto|tot|total|kron|petro|psf|c?model)(?![a-z])", re.I),
)


def list_labels(heading: str) -> list[str]:
    """Return the names by which a column's band may be known, from the longest.

    >>> list_labels("Ks_FLUX_APER3"), list_labels("S60_IRAS")
    (['Ks_FLUX_APER3', 'Ks_APER3', 'Ks'], ['S60_IRAS', '60_IRAS'])
    """
    labels = [heading, split_unit(heading)[0]]
    for decoration in _LABEL_DECORATIONS:
        labels.append(decoration.sub("", labels[-1], count=1).strip("_ .-") or labels[-1])
    labels.append(_FLUX_LETTER.sub("", labels[-1]))
    return list(dict.fromkeys(labels))


def is_error_heading(heading: str) -> bool:
    return bool(_ERROR_HEADING.search(split_unit(heading)[0]))


def find_companions(headings: list[str]) -> tuple[dict[str, dict[str, str]], set[str]]:
    """Return each flux column's companions by kind, and the set of all companion columns."""
    stems = {heading: split_unit(heading)[0] for heading in headings}
    by_stem = _index_headings(stems)
    by_label = _index_headings({h: _strip_flux_word(stem) for h, stem in stems.items()})
    matches = []
    for heading, stem in stems.items():
        for rank, kind, key in _iter_flux_keys(stem):
            # CDS's f_X is a flag only beside a column X; elsewhere it is the flux itself.
            indexes = [by_stem] if rank == len(_MARKERS) - 1 else [by_stem, by_label]
            owners = (index.get(k) for index in indexes for k in (key, key.casefold()))
            if owner := next((o for o in owners if o and o != heading), None):
                matches.append((rank, owner, kind, heading))
                break
    has_error = {owner for _, owner, kind, _ in matches if kind == "error"}
    matches = [match for match in matches if match[2] != "quality" or match[3] not in has_error]
    companions: dict[str, dict[str, str]] = {}
    for _, owner, kind, heading in sorted(matches, key=lambda match: match[0]):
        companions.setdefault(owner, {}).setdefault(kind, heading)
    paired = {heading for *_, heading in matches}
    for previous, heading in pairwise(headings):
        is_unpaired = not {previous, heading} & paired and not is_error_heading(previous)
        if (
            is_unpaired
            and is_error_heading(heading)
            and parse_heading(heading)[0] in (None, "error")
        ):
            companions.setdefault(previous, {}).setdefault("error", heading)
            paired.add(heading)
    return companions, paired


def _make_key(text: str) -> str:
    return re.sub(r"[\s_.-]", "", text)


def _strip_flux_word(stem: str) -> str:
    return _LABEL_DECORATIONS[0].sub("", stem, count=1)


def _index_headings(names: dict[str, str]) -> dict[str, str]:
    """Index by exact and case-folded key. Exact keys take precedence: R and r are two bands."""
    exact = {_make_key(name): heading for heading, name in reversed(names.items())}
    return {key.casefold(): heading for key, heading in exact.items()} | exact


def _iter_flux_keys(stem: str) -> Iterator[tuple[int, str, str]]:
    """Yield the marker's rank, its kind, and each key that the flux column could have."""
    for rank, (kind, marker) in enumerate(_MARKERS):
        for match in marker.finditer(stem):
            before, after = stem[: match.start()], stem[match.end() :]
            substitutes = _FLUX_MARKERS if kind in ("error", "inverse_variance") else ("",)
            keys = [before + substitute + after for substitute in substitutes]
            if rank < len(_MARKERS) - 1:
                keys.append(_strip_flux_word(before + after))
            yield from ((rank, kind, key) for key in map(_make_key, keys) if key)
