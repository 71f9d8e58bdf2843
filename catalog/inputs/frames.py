"""Determine whether a table's wavelengths and fluxes are in the observed or the rest frame."""

import re

from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import parse_heading
from sedcat.inputs.spectra.spectrum import Frame
from sedcat.inputs.tables.raw import RawTable

_REST_COMMENT = re.compile(r"\brest[- _]?(frame|wavelength)", re.I)


def determine_frame(table: RawTable, wavelength: str | None, flux: str, unit_power: int) -> Frame:
    """`unit_power` is the power of the wavelength that converts the flux unit to Jy."""

    def is_rest_frame(column: str) -> bool:
        is_described = table.descriptions.get(column, "").lower().startswith("rest")
        return is_described or str(parse_heading(column)[0]).startswith("rest")

    keyword = re.match("rest|obs", table.keywords.get("FRAME", "").lower())
    stated = {"rest": "rest", "obs": "observed"}[keyword[0]] if keyword else None
    stated = "rest" if wavelength and is_rest_frame(wavelength) else stated
    given = table.options.frame
    if stated and given and stated != given:
        raise table.make_error(f"the file is in the {stated} frame, but --frame says {given}.")
    if not (stated or given) and (comments := list(filter(_REST_COMMENT.search, table.comments))):
        raise table.make_error(
            f"the comment {comments[0][:80]!r} makes the frame ambiguous. "
            "Give --frame rest or --frame observed.",
            remedies=[Remedy("frame", "rest" if wavelength else "observed")],
        )
    flux_frame = table.options.flux_frame or ("rest" if is_rest_frame(flux) else "observed")
    if (stated or given) != "rest":
        if flux_frame == "rest":
            raise table.make_error(
                f"column {flux!r} holds rest-frame fluxes, which need rest-frame wavelengths: "
                "give --frame rest, or --flux-frame observed if they are observed."
            )
        return Frame()
    # Rest-frame fluxes conserve nu f_nu. Observed ones were converted to Jy at the rest wavelength.
    power = 1 if flux_frame == "rest" else unit_power
    redshift = table.get_numeric_keyword("REDSHIFT")
    return Frame(True, power, redshift if stated and -0.1 < redshift < 30 else None)
