"""The built-in bands: sedpy's curves, and piecewise-linear outlines."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sedcat.processors.physics.bands.band import Band, build_band
from sedcat.processors.physics.package_data import find_data_directory
from sedcat.schemas.errors import SedcatError


class Convention(NamedTuple):
    """How an instrument's catalogues quote fluxes. The default is the AB system's band average."""

    reference: str = "flat-fnu"
    nominal_um: float | None = None
    vega_jy: float | None = None


CONVENTIONS = {
    "twomass_J": Convention("flat-fnu", 1.235, 1594.0),
    "twomass_H": Convention("flat-fnu", 1.662, 1024.0),
    "twomass_Ks": Convention("flat-fnu", 2.159, 666.7),
    "wise_w1": Convention("nu-2", 3.3526, 306.682),
    "wise_w2": Convention("nu-2", 4.6028, 170.663),
    "wise_w3": Convention("nu-2", 11.5608, 29.045),
    # WISE magnitudes are calibrated on stars, so the revised W4 response must leave the quoted
    # flux of a Rayleigh-Jeans spectrum unchanged.
    "wise_w4": Convention("rayleigh-jeans", 22.0883, 8.284),
    "spitzer_irac_ch1": Convention("flat-nufnu", 3.550, 280.9),
    "spitzer_irac_ch2": Convention("flat-nufnu", 4.493, 179.7),
    "spitzer_irac_ch3": Convention("flat-nufnu", 5.731, 115.0),
    "spitzer_irac_ch4": Convention("flat-nufnu", 7.872, 64.13),
    "spitzer_irs_16": Convention("flat-nufnu", 15.8),
    "spitzer_mips_24": Convention("blackbody-10000", 23.68, 7.17),
    "spitzer_mips_70": Convention("blackbody-10000", 71.42),
    "spitzer_mips_70_dpe": Convention("blackbody-10000", 71.42),
    "spitzer_mips_160": Convention("blackbody-10000", 155.9),
    **{f"herschel_pacs_{um}": Convention("flat-nufnu", um) for um in (70, 100, 160)},
    **{f"herschel_spire_{um}": Convention("flat-nufnu", um) for um in (250, 350, 500)},
    **{f"iras_{um}": Convention("flat-nufnu", um) for um in (12, 25, 60, 100)},
    "akari_irc_s9w": Convention("flat-nufnu", 9),
    "akari_irc_l18w": Convention("flat-nufnu", 18),
    "akari_fis_n60": Convention("flat-nufnu", 65),
    "akari_fis_wides": Convention("flat-nufnu", 90),
    "akari_fis_widel": Convention("flat-nufnu", 140),
    "akari_fis_n160": Convention("flat-nufnu", 160),
    **{f"scuba{n}_{um}": Convention("flat-fnu", um) for n in ("", "2") for um in (450, 850)},
}


class Outline(NamedTuple):
    """A piecewise-linear response per unit energy, zero outside `wavelength_um`."""

    wavelength_um: tuple[float, ...]
    response: tuple[float, ...] = (1, 1)


# Seven-knot least-squares fits to the IRAS and AKARI responses, and top hats for SCUBA.
OUTLINES = {
    "iras_12": Outline(
        (7.47, 8.1, 10.13, 11.91, 13.59, 14.44, 15.45), (0, 0.6, 0.91, 0.78, 1, 0.95, 0)
    ),
    "iras_25": Outline(
        (16.04, 17.5, 22.14, 25.43, 26.47, 28.89, 30.62), (0, 0.43, 0.97, 1, 0.81, 0.94, 0)
    ),
    "iras_60": Outline(
        (28.61, 36.73, 47.18, 53.46, 62.63, 71.66, 84.16), (0, 0.07, 0.57, 0.71, 1, 0.99, 0)
    ),
    "iras_100": Outline(
        (68.63, 74.56, 89.74, 98.9, 110.0, 121.0, 139.0), (0, 0.1, 0.7, 0.94, 1, 0.26, 0)
    ),
    "akari_irc_s9w": Outline(
        (5.84, 6.15, 7.0, 7.94, 9.51, 10.94, 12.18), (0, 0.28, 0.4, 0.75, 1, 0.85, 0)
    ),
    "akari_irc_l18w": Outline(
        (13.69, 14.1, 14.65, 17.71, 20.24, 23.34, 27.79), (0, 0.67, 0.8, 1, 0.83, 0.85, 0)
    ),
    "akari_fis_n60": Outline(
        (44.82, 48.45, 50.56, 65.82, 71.11, 76.67, 84.02), (0, 0.15, 0.03, 0.93, 1, 0.4, 0)
    ),
    "akari_fis_wides": Outline(
        (42.68, 52.87, 70.86, 79.59, 83.31, 101.7, 115.3), (0, 0.05, 0.4, 0.41, 0.76, 1, 0)
    ),
    "akari_fis_widel": Outline(
        (110.6, 115.0, 131.5, 132.9, 149.0, 162.8, 200.8), (0, 0.23, 0.67, 0.6, 1, 0.56, 0)
    ),
    "akari_fis_n160": Outline(
        (137.5, 141.6, 147.1, 159.9, 169.2, 185.1, 203.7), (0, 0.11, 0.91, 1, 0.84, 0.21, 0)
    ),
    "scuba_450": Outline((433.0, 465.0)),
    "scuba_850": Outline((821.0, 895.0)),
    "scuba2_450": Outline((434.0, 466.0)),
    "scuba2_850": Outline((807.5, 892.5)),
}

WAVELENGTH_CORRECTIONS = {"wise_w4": 1.033}
"""Factors on the wavelengths of sedpy's pre-launch curves (Brown, Jarrett & Cluver 2014)."""

_SPHEREX_CHANNELS = 17


@cache
def _index_sedpy_curves() -> dict[str, tuple[Path, int]]:
    """The file and column of each of sedpy's curves."""
    curves = {}
    for path in (find_data_directory("sedpy") / "filters").glob("*.par"):
        if path.stem.startswith("spherex"):  # One file holds a whole detector's channels.
            for channel in range(1, _SPHEREX_CHANNELS + 1):
                curves[f"{path.stem}_ch{channel:02}"] = path, channel
        else:
            curves[path.stem] = path, 1
    return curves


@cache
def list_builtin_bands() -> tuple[str, ...]:
    """The names of all built-in bands, sorted."""
    return tuple(sorted([*_index_sedpy_curves(), *OUTLINES]))


@cache
def get_builtin_band(name: str) -> Band:
    """The band with this canonical name. `resolve_band` maps aliases to canonical names."""
    if name in OUTLINES:
        curve, detector = np.array(OUTLINES[name]), "energy"
    elif name in _index_sedpy_curves():
        path, column = _index_sedpy_curves()[name]
        curve = np.loadtxt(path, usecols=(0, column), encoding="utf-8").T * [[1e-4], [1]]
        curve[0] *= WAVELENGTH_CORRECTIONS.get(name, 1)
        # sedpy ships every curve per photon, those of bolometers included.
        detector = "photon"
    else:
        raise SedcatError(f"There is no built-in band {name!r}. `sedcat bands` lists them.")
    convention = CONVENTIONS.get(name, Convention())
    return build_band(name, curve[0], curve[1], detector=detector, **convention._asdict())
