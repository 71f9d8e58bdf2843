"""Aliases of the built-in bands, as used in catalogues and by other fitting codes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

from sedcat.processors.physics.bands.builtin import list_builtin_bands

# Each pattern expands to the Cartesian product of its groups, ignoring case and punctuation.
# Ambiguous aliases are excluded:
# a bare g, J or Ks, which many cameras have; I1 and I2, used for both IRAC and IRAS; M1
# and M2, for both MIPS and UVOT; and S70, S250 and the like, which give only a wavelength.
_SPELLINGS = {
    "twomass_J": "2mass|twomass|2mass2mass j, j 2mass|m2mass",
    "twomass_H": "2mass|twomass|2mass2mass h, h 2mass|m2mass",
    "twomass_Ks": "2mass|twomass|2mass2mass k|ks, k|ks 2mass|m2mass",
    **{
        f"wise_w{n}": f"|wise|allwise|wisewise w{n} |mpro, wise {n}|{um}, w{n} wise"
        for n, um in enumerate(("34", "46", "12", "22"), 1)
    },
    **{
        f"spitzer_irac_ch{n}": f"|spitzer irac {n}|ch{n}|i{n}|{um} |um|mu, spitzer {um}"
        for n, um in enumerate(("36", "45", "58", "80"), 1)
    },
    "spitzer_irs_16": "|spitzer irs 16|pub|blue",
    **{
        f"spitzer_mips_{um}": f"|spitzer mips {n}|m{n}|{um} |um|mu, spitzer {um}"
        for n, um in enumerate((24, 70, 160), 1)
    },
    **{
        f"herschel_pacs_{um}": f"|herschel pacs {um}|{colour} |um|mu, p{um}"
        for um, colour in ((70, "blue"), (100, "green"), (160, "red"))
    },
    **{
        f"herschel_spire_{um}": f"|herschel spire {um}|{array} |um|mu, |herschel {array}"
        for um, array in ((250, "psw"), (350, "pmw"), (500, "plw"))
    },
    **{
        f"iras_{um}": f"iras|irasiras {n}|{um} |um|mu, if|ip {um}"
        for n, um in enumerate((12, 25, 60, 100), 1)
    },
    "akari_irc_s9w": "|akari |irc s9w, a|akari|akariirc 9|09",
    "akari_irc_l18w": "|akari |irc l18w, a|akari|akariirc 18",
    "akari_fis_n60": "|akari |fis n60, a|akari|akarifis 65",
    "akari_fis_wides": "|akari |fis wides, a|akari|akarifis 90",
    "akari_fis_widel": "|akari |fis widel, a|akari|akarifis 140",
    "akari_fis_n160": "|akari |fis n160, a|akari|akarifis 160",
    # CIGALE and the SVO service label SCUBA-2's bands "GHz", though the numbers are microns.
    **{
        f"{camera}_{um}": f"|jcmt {camera} {um} |um|mu|ghz"
        for camera in ("scuba", "scuba2")
        for um in (450, 850)
    },
    "galex_FUV": "|galex|galexgalex fuv",
    "galex_NUV": "|galex|galexgalex nuv",
    **{f"sdss_{b}0": f"sdss|sloan|sloansdss {b}, {b} sdss|prime, sdss {b}p" for b in "ugriz"},
}

# Aliases of the camera in sedpy's `<camera>_<filter>`.
_CAMERAS = {
    "acs_wfc": "|hst acs|wfc|acswfc",
    "wfc3_ir": "|hst wfc3 |ir",
    "wfc3_uvis": "|hst wfc3 |uvis|uvis1|uvis2",
    "panstarrs": "ps1|gpc1|panstarrs1|panstarrsps1",
    "decam": "des|ctiodecam",
    "hsc": "subaruhsc",
    "uvot": "|swift uvot |uv",
    "vista_vircam": "vista|vircam|paranalvista|paranalvircam",
    "ukirt_wfcam": "ukirt|wfcam|ukidss|ukirtukidss",
}


def _normalise_spelling(spelling: str) -> str:
    return re.sub(r"[\W_]", "", spelling.lower().replace("µ", "u").replace("μ", "u"))


def _expand_patterns(patterns: str) -> Iterator[str]:
    for pattern in patterns.split(", "):
        yield from map("".join, product(*(group.split("|") for group in pattern.split(" "))))


def _iter_spellings(name: str) -> Iterator[str]:
    camera, _, element = name.rpartition("_")
    yield name
    if name in _SPELLINGS:
        yield from _expand_patterns(_SPELLINGS[name])
    if camera in _CAMERAS:
        yield from _expand_patterns(f"{_CAMERAS[camera]} {element}")
    if camera == "jwst":
        # MIRI's filters start at F560W, and no other camera shares their names.
        is_miri = int(re.split("[wm]", element[1:])[0]) >= 560
        yield from _expand_patterns(
            f"|jwst |miri {element}" if is_miri else f"|jwst nircam {element}"
        )
    if camera == "jwst_niriss":
        yield f"niriss{element}"


@cache
def _build_spelling_index() -> dict[str, set[str]]:
    index = defaultdict(set)
    for name in list_builtin_bands():
        for spelling in _iter_spellings(name):
            index[_normalise_spelling(spelling)].add(name)
    return dict(index)


def resolve_band(spelling: str) -> str | None:
    """The built-in band that `spelling` refers to, or None if it is unknown or ambiguous."""
    if spelling in list_builtin_bands():
        return spelling
    names = _build_spelling_index().get(_normalise_spelling(spelling), set())
    return next(iter(names)) if len(names) == 1 else None
