"""Parse unit strings, and convert to microns and janskys."""

import re
import unicodedata
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.schemas.errors import SedcatError

AB_ZERO_JY = 10 ** (8.9 / 2.5)

# Lower-case spellings that are parsed without astropy. Only these can be a heading's suffix.
_SPELLINGS = {
    "um": "um micron microns mic mum micrometer micrometers micrometre micrometres",
    "Angstrom": "angstrom angstroms ang aa",
    "nm": "nm",
    "mm": "mm",
    "Hz": "hz",
    "MHz": "mhz",
    "GHz": "ghz",
    "THz": "thz",
    "Jy": "jy jansky janskys",
    "mJy": "mjy millijy millijansky",
    "uJy": "ujy mujy microjy microjansky",
    "nJy": "njy nanojy nanojansky",
    "nanomaggy": "nanomaggy nanomaggies nmgy",
    "ABmag": "abmag magab ab",
    "Vegamag": "vegamag magvega vega",
    "mag(ST)": "stmag magst",
    "mag": "mag mags magnitude",
    "deg": "deg degree degrees degs",
    "hourangle": "hourangle hour hours hr",
    "rad": "rad",
    "Mpc": "mpc",
    "kpc": "kpc",
}
UNIT_BY_SPELLING = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_MICRONS = {"um": 1.0, "Angstrom": 1e-4, "nm": 1e-3, "mm": 1e3}
_JANSKYS = {"Jy": 1.0, "mJy": 1e-3, "uJy": 1e-6, "nJy": 1e-9, "nanomaggy": 1e-9 * AB_ZERO_JY}
SPECTRAL_UNITS = (*_MICRONS, "Hz", "MHz", "GHz", "THz")


def normalize_unicode(text: str) -> str:
    """Convert micro signs, ångströms, superscripts and the Unicode minus to ASCII."""
    text = unicodedata.normalize("NFKC", text)
    return text.replace("μ", "u").replace("Å", "Angstrom").replace("−", "-").strip()


def normalize_unit(unit: object) -> str:
    """
    >>> normalize_unit("microns"), normalize_unit("mag(AB)"), normalize_unit("MJy")
    ('um', 'ABmag', 'MJy')
    """
    text = normalize_unicode(str(unit))
    if text == "A":
        return "Angstrom"
    if text == "MJy":
        return text
    return UNIT_BY_SPELLING.get(re.sub(r"[\s_()]", "", text.lower()), text)


@cache
def parse_unit(unit: str) -> Any:
    from astropy import units

    text = re.sub(r"\b(A|[Aa]ngstroms?|Ang)\b", "Angstrom", unit)
    text = re.sub(r"\b(microns?|ergs|sec)\b", lambda m: _WORDS[m[0]], text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for syntax in ("generic", "cds", "vounit"):
            try:
                return units.Unit(text, format=syntax)
            except ValueError, TypeError:
                continue
    raise SedcatError(f"{unit!r} is not a unit that astropy knows.")


_WORDS = {"micron": "um", "microns": "um", "ergs": "erg", "sec": "s"}


def get_conversion_factor(unit: str, target: str) -> float | None:
    """Return the factor from `unit` to `target`, or None if the dimensions differ."""
    if unit == target:
        return 1.0
    from astropy import units

    parsed = parse_unit(unit)
    if isinstance(parsed, units.UnitBase) and parsed.is_equivalent(parse_unit(target)):
        return float(parsed.to(parse_unit(target)))
    return None


def is_unit(unit: str) -> bool:
    try:
        return unit in _SPELLINGS or parse_unit(unit) is not None
    except SedcatError:
        return False


def is_flux_unit(unit: str) -> bool:
    try:
        return unit == "mag" or parse_flux_unit(unit) is not None
    except SedcatError:
        return False


def is_same_unit(a: str, b: str) -> bool:
    if a == b or (a in _SPELLINGS and b in _SPELLINGS) or {a, b} & {"ABmag", "Vegamag"}:
        return a == b
    return bool(np.isclose(get_conversion_factor(a, b) or 0, 1, rtol=1e-12))


def to_microns(values: Float64Array, unit: str) -> Float64Array:
    """Convert wavelengths, frequencies, wavenumbers or energies to microns."""
    if unit in _MICRONS:
        return values * _MICRONS[unit]
    from astropy import units

    try:
        with np.errstate(divide="ignore"):
            return np.asarray(parse_unit(unit).to(units.um, values, units.spectral()))
    except units.UnitsError:
        raise SedcatError(f"{unit!r} is not a unit of wavelength or frequency.") from None


@dataclass(frozen=True)
class FluxUnit:
    """f_nu in Jy is `scale * value * wavelength_um**power`, or for magnitudes
    `scale * 10**(-0.4 * value) * wavelength_um**power`."""

    scale: float
    power: int = 0
    magnitude: bool = False
    vega: bool = False
    """The caller multiplies by the band's Vega zero point."""
    relative: bool = False
    """For errors: the scale gives a fraction of the flux."""

    def to_jy(self, values: Float64Array, wavelength_um: Float64Array) -> Float64Array:
        with np.errstate(over="ignore", invalid="ignore"):
            linear = 10 ** (-0.4 * values) if self.magnitude else values
            return linear * self.scale * (wavelength_um**self.power if self.power else 1.0)

    def convert_error_to_jy(
        self, errors: Float64Array, flux_jy: Float64Array, wavelength_um: Float64Array
    ) -> Float64Array:
        if self.magnitude:
            return np.asarray(0.4 * np.log(10) * flux_jy * errors)
        if self.relative:
            return np.abs(flux_jy) * errors * self.scale
        return self.to_jy(errors, wavelength_um)


def parse_error_unit(stated: str | None, of_flux: FluxUnit) -> FluxUnit:
    """Return the unit of an error column, which defaults to the flux unit."""
    if stated == "%":
        return FluxUnit(0.01, relative=True)
    if power := re.fullmatch(r"(?:10|1e)\^?(-\d+)|(0\.0*1)", stated or ""):
        return FluxUnit(float(power[2] or f"1e{power[1]}"), relative=True)
    if stated == "mag":
        return FluxUnit(1.0, magnitude=True)
    return parse_flux_unit(stated) if stated else of_flux


@cache
def parse_flux_unit(unit: str) -> FluxUnit:
    if unit in _JANSKYS:
        return FluxUnit(_JANSKYS[unit])
    if unit == "ABmag":
        return FluxUnit(AB_ZERO_JY, magnitude=True)
    if unit == "Vegamag":
        return FluxUnit(1.0, magnitude=True, vega=True)
    if unit == "mag":
        raise SedcatError(
            "the magnitudes' system is not stated. Give --flux-unit ABmag or Vegamag."
        )
    from astropy import units

    parsed = parse_unit(unit)
    magnitude = isinstance(parsed, units.MagUnit)
    linear = parsed.physical_unit if magnitude else parsed
    if not isinstance(linear, units.UnitBase) or not linear.is_equivalent(
        units.Jy, units.spectral_density(1 * units.um)
    ):
        hint = " Multiply a surface brightness by its solid angle." if "sr" in unit else ""
        raise SedcatError(f"{unit!r} is not a unit of f_nu, f_lambda or nu f_nu.{hint}")
    at_1, at_10 = (linear.to(units.Jy, 1, units.spectral_density(w * units.um)) for w in (1, 10))
    return FluxUnit(float(at_1), round(np.log10(at_10 / at_1)), magnitude)
