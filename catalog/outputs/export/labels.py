"""Format column names, units and numbers in the LaTeX subset that matplotlib supports."""

import re
from collections.abc import Callable

import numpy as np

from sedcat.outputs.export.rounding import Rounded, compute_exponent, needs_exponent
from sedcat.schemas.table import Column

_SYMBOLS = {
    "object": "Object",
    "model": "Model",
    "best_model": "Best model",
    "redshift": "$z$",
    "ra": "R.A.",
    "dec": "Decl.",
    "distance_mpc": "$D_L$",
    "wavelength_um": r"$\lambda$",
    "flux_jy": r"$F_\nu$",
    "ln_z": r"$\ln Z$",
    "ln_bayes_factor": r"$\ln B$",
    "chi2": r"$\chi^2$",
    "log_l": r"$\log L$",
    "log_lir": r"$\log L_\mathrm{IR}$",
    "log_lir_1_1000": r"$\log L_{1-1000}$",
    "agn_fraction": r"$f_\mathrm{AGN}$",
    "agn_probability": r"$P_\mathrm{AGN}$",
    "agn_verdict": "Verdict",
    "mass_weighted_age_gyr": "Age",
    "outlier": "Outlier",
    "agn_fraction_limit": r"$f_\mathrm{AGN}$ limit",
    "fitted_redshift": r"$z_\mathrm{fit}$",
    "log_stellar_mass": r"$\log M_\star$",
    "log_sfr": r"$\log \mathrm{SFR}$",
    "log_sfr_ir": r"$\log \mathrm{SFR_{IR}}$",
    "log_dust_mass": r"$\log M_\mathrm{dust}$",
    "log_agn_bolometric": r"$\log L_\mathrm{AGN}$",
    "peak_wavelength_um": r"$\lambda_\mathrm{peak}$",
    "n_detections": "Detections",
    "log10_r": r"$\log_{10} R$",
    "degree": "Degree",
    "betweenness": "Betweenness",
    "community": "Community",
    "connections": "Connections",
    "id": "ID",
    "k_nn": r"$k_\mathrm{NN}$",
    "pah62_ew_um": r"EW$_{6.2}$",
    "pah112_ew_um": r"EW$_{11.2}$",
    "silicate_strength": r"$S_\mathrm{sil}$",
    "spoon_class": "Spoon class",
    "temperature": "$T$",
    "av": "$A_V$",
    "screen_av": "screen $A_V$",
    "tv": r"$\tau_V$",
    "beta": r"$\beta$",
    "log_u": r"$\log U$",
    "log_tau": r"$\log \tau$",
    "log_tau_cloud": r"$\log \tau_\mathrm{cloud}$",
    "log_t_out": r"$\log T_\mathrm{out}$",
    "log_pah": r"$\log f_\mathrm{PAH}$",
    "log_hot": r"$\log f_\mathrm{hot}$",
    "log_covering": r"$\log f_\mathrm{cov}$",
    "log_dust": r"$\log f_\mathrm{dust}$",
    "log_warm": r"$\log f_\mathrm{warm}$",
    "q_pah": r"$q_\mathrm{PAH}$",
    "log_u_min": r"$\log U_\mathrm{min}$",
    "log_gamma": r"$\log \gamma$",
    "tau": r"$\tau$",
    "n_members": "Members",
    "n_fitted": "Fitted",
    "n_poor_fits": "Poor fits",
    "n_data": "Points",
    "n_bins": "Bins",
    "strength": "Strength",
    "converged": "Converged",
    "poor_fit": "Poor fit",
}


def format_symbol(name: str, escape: Callable[[str], str]) -> str:
    r"""Return the symbol of a column. `escape` is applied to the parts without one.

    >>> print(format_symbol("torus.log_lir", str), "|", format_symbol("SB+AGN_ln_z", str))
    torus $\log L_\mathrm{IR}$ | $\ln Z$ (SB+AGN)
    """
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if match := re.fullmatch(r"(\w+)\.(\w+)", name):
        return f"{escape(match[1])} {format_symbol(match[2], escape)}"
    if name.endswith("_ln_z"):
        return f"{_SYMBOLS['ln_z']} ({escape(name.removesuffix('_ln_z'))})"
    return escape(name.replace("_", " "))


def format_column_symbol(column: Column, escape: Callable[[str], str]) -> str:
    """Return the symbol of `column`, prefixed with "log" if only its unit is logarithmic.

    >>> format_column_symbol(Column("lx", "DOUBLE", "", "dex(erg / s)"), str)
    'log lx'
    """
    needs_log_prefix = column.unit.startswith("dex(") and not re.search(
        "lo?g", column.name, re.IGNORECASE
    )
    return "log " * needs_log_prefix + format_symbol(column.name, escape)


def format_unit_symbol(unit: str) -> str:
    r"""Format `unit`. A logarithmic unit is shown as that of its argument, as in journals.

    >>> print(format_unit_symbol("dex(solLum)"))
    $\mathrm{L_{\odot}}$
    >>> print(format_unit_symbol("furlong"))
    furlong
    """
    from astropy import units

    if unit in ("", "deg"):
        return unit
    parsed = units.Unit(unit, parse_strict="silent")
    if isinstance(parsed, units.UnrecognizedUnit):
        return re.sub(r"[^A-Za-z0-9 /.+-]", " ", unit)
    if isinstance(parsed, units.MagUnit):
        return f"{parsed.physical_unit.to_string('latex_inline')} mag"
    return str(getattr(parsed, "physical_unit", parsed).to_string("latex_inline"))


def format_numbers(rounded: Rounded) -> list[str]:
    """Format each value with its errors for math mode. NaN becomes an empty string."""
    largest = np.fmax.reduce(np.abs(rounded[:3]))
    powers = np.where(needs_exponent(largest, rounded.decimals), compute_exponent(largest), 0)
    return [
        _format_number(*row) for row in zip(*(a.tolist() for a in (*rounded, powers)), strict=True)
    ]


def _format_number(value: float, minus: float, plus: float, decimals: int, power: int) -> str:
    def format_digits(part: float, sign: str = "") -> str:
        return f"{part / 10.0**power:{sign}.{max(decimals + power, 0)}f}"

    if np.isnan(value):
        return ""
    text = format_digits(value)
    if abs(minus) + abs(plus) > 0:
        bars = f"^{{{format_digits(plus, '+')}}}_{{{format_digits(-minus, '+')}}}"
        text += rf"\pm{format_digits(plus)}" if minus == plus else bars
        text = f"({text})" if power else text
    return rf"{text}\times10^{{{power}}}" if power else text
