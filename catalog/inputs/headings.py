"""Parse a column heading into a role and a unit."""

import re
from functools import lru_cache
from itertools import product

from sedcat.inputs.units import UNIT_BY_SPELLING, normalize_unicode, normalize_unit


def _combine_words(*groups: str) -> list[str]:
    """Concatenate the Cartesian product of the word groups. `.` is the empty word."""
    return ["".join(words).replace(".", "") for words in product(*map(str.split, groups))]


_WAVE = "wavelength wavelengths wave lambda lam wl wav wavel wavelen λ frequency freq nu"
_FLUX = "flux fluxdensity fluxes fnu snu flam flambda nufnu lambdaflambda fluxdens f s"
_MAG = "mag magnitude abmag vegamag"
_ERROR = "error err errors sigma unc uncertainty sig"
_Z = "redshift z"

# Spellings are in order of precedence.
ROLES = {
    "object": [
        *_combine_words("object name target galaxy source obj id", ". name id"),
        "designation",
    ],
    "alias": _combine_words("alias aliases altname altnames othername othernames alternativename"),
    "redshift": _combine_words(_Z, ". spec helio hel best phot") + _combine_words("spec photo", _Z),
    "redshift_error": _combine_words(_Z, _ERROR) + _combine_words("e", _Z),
    "redshift_min": _combine_words(_Z, "min"),
    "redshift_max": _combine_words(_Z, "max"),
    "ra": [*_combine_words("ra rightascension", ". j2000 2000 icrs"), "alphaj2000"],
    "dec": [*_combine_words("dec de decl declination", ". j2000 2000 icrs"), "deltaj2000"],
    "distance": _combine_words("distance dist dl luminositydistance lumdist d"),
    "ebv": _combine_words("ebv", ". gal mw sfd"),
    "wavelength": _combine_words(". obs observed", _WAVE, ". obs observed eff")
    + _combine_words("wavenumber spectralaxis"),
    "rest_wavelength": _combine_words("rest restframe", _WAVE) + _combine_words(_WAVE, "rest"),
    "flux": _combine_words(f"{_FLUX} {_MAG}", ". obs") + _combine_words("obs observed", _FLUX),
    "rest_flux": _combine_words("rest restframe", _FLUX) + _combine_words(_FLUX, "rest"),
    "error": _combine_words(f"{_FLUX} {_MAG}", f"{_ERROR} e")
    + _combine_words(f"e d {_ERROR}", f"{_FLUX} {_MAG}")
    + _combine_words(f"{_ERROR} stddev stdev stdv std rms noise"),
    "variance": _combine_words(". flux", "variance var"),
    "inverse_variance": _combine_words(". flux", "ivar invvar"),
    "quality": _combine_words("dq bitflag quality qual mask"),
    "segment": _combine_words("segment"),
    "band": _combine_words("band filter passband bandpass", ". name"),
    "unit": _combine_words(". flux", "unit units"),
    "limit": _combine_words(". is flux", "upperlimit limit uplim ul lim upper", ". flag")
    + _combine_words("l", f"{_FLUX} {_MAG}"),
    "limit_sigma": _combine_words("limitsigma nsigma"),
}
_ROLE_BY_SPELLING = {
    spelling: (role, rank)
    for role, spellings in reversed(ROLES.items())
    for rank, spelling in enumerate(spellings)
}
_BRACKETED = re.compile(r"(.+?)[\s_]*(?:\[(.*)\]|\((.*)\))")
_FRAME = re.compile(r"[\s,;]*\b(rest|obs)(?:erved)?(?:[ -]?frame)?\b[\s,;.]*", re.I)
INSTRUMENT_PATTERN = re.compile(
    r"(?<![a-z])(?:galex|uvot|sdss|ps1|pan-?starrs|decam|hsc|megacam|cfht|subaru|suprime|lsst|gaia"
    r"|johnson|2mass|vista|vircam|ukidss|wfcam|wircam|hst|acs|wfc3|wfpc2|jwst|nircam|miri|euclid"
    r"|(?:all|un|cat)?wise|spitzer|irac|mips|iras|akari|isocam|isophot|herschel|pacs|spire|hawc"
    r"|planck|scuba-?2?|laboca|saboca|aztec|mambo|nika|bolocam|gismo|alma|noema|pdbi|sma|spt|j?vla"
    r"|atca|nvss|gmrt|lofar|meerkat)(?![a-z])",
    re.I,
)
_NO_UNIT = {"", "-", "--", "---", "j2000", "j20000", "icrs", "hms", "dms"}


def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", normalize_unicode(heading).lower())


def is_generic_identifier(heading: str) -> bool:
    """Whether the column may hold row numbers or references instead of object names."""
    return normalize_heading(heading) in ("id", "source", "sourceid")


def parse_stated_unit(text: str) -> str | None:
    """Return the normalised unit, or None for a placeholder such as `---`."""
    return None if normalize_heading(text) in _NO_UNIT and "%" not in text else normalize_unit(text)


@lru_cache(maxsize=4096)
def split_unit(heading: str) -> tuple[str, str | None]:
    """Split off a unit in brackets, or a common unit after a separator.

    >>> split_unit("W1 (mJy)"), split_unit("W1_mJy"), split_unit("E(B-V)")
    (('W1', 'mJy'), ('W1', 'mJy'), ('E(B-V)', None))
    """
    heading = heading.strip()
    if normalize_heading(heading) == "ebv":
        return heading, None
    if match := _BRACKETED.fullmatch(heading):
        inside = match[2] or match[3] or ""
        if INSTRUMENT_PATTERN.match(inside):
            return heading, None
        frame = _FRAME.search(inside)
        stem = f"{match[1]} {frame[1]}" if frame else match[1]
        return stem, parse_stated_unit(_FRAME.sub("", inside))
    match = re.fullmatch(
        r"(.+?)(?:[\s_/,]+|\s+in\s+)((?:ab|vega)_mag|mag_(?:ab|vega)|[^\W_]+)", heading, re.I
    )
    if match and normalize_heading(match[2]) in UNIT_BY_SPELLING:
        return match[1], normalize_unit(match[2])
    return heading, None


@lru_cache(maxsize=4096)
def parse_heading(heading: str) -> tuple[str | None, int, str | None]:
    """Return the role, the spelling's precedence within that role, and the unit.

    >>> parse_heading("efluxJy")[::2], parse_heading("Dist_[Mpc]")[::2]
    (('error', 'Jy'), ('distance', 'Mpc'))
    """
    stem, unit = split_unit(heading)
    word = normalize_heading(stem)
    if match := _BRACKETED.fullmatch(stem):
        # `z(SDSS)` has the role of `z`, with lower precedence.
        role, rank, _ = parse_heading(match[1])
        if role and word not in _ROLE_BY_SPELLING:
            return role, rank + len(ROLES[role]), unit
    if word in _ROLE_BY_SPELLING:
        if unit in UNIT_BY_SPELLING.values() and _ROLE_BY_SPELLING[word][0].startswith(
            ("redshift", "object")
        ):
            return None, 0, unit  # z_mag is a band.
        system = re.match("(ab|vega|)mag", word) if _ROLE_BY_SPELLING[word][0] == "flux" else None
        if system and unit in (None, "mag"):
            unit = UNIT_BY_SPELLING[system[0]]
        return *_ROLE_BY_SPELLING[word], unit
    if unit is None:
        # Try the longest prefix first, so that `lambdamic` splits into `lambda` and `mic`.
        for cut in range(len(word) - 2, 1, -1):
            if word[:cut] in _ROLE_BY_SPELLING and word[cut:] in UNIT_BY_SPELLING:
                return *_ROLE_BY_SPELLING[word[:cut]], normalize_unit(
                    normalize_unicode(stem)[cut - len(word) :]
                )
    return None, 0, unit
