"""User-defined quantities that are computed from the posterior samples of each fit."""

import re
from typing import Self

from pydantic import PositiveFloat, model_validator

from sedcat.schemas.settings.section import Section
from sedcat.schemas.tables.overview import OVERVIEW

# Parameters that fits report, and that are not columns of `overview`.
_FIT_PARAMETERS = re.compile(r"log_l|log_ratio|log_lir_1_1000|extra_error|calibration(_\d+)?")


class DerivedQuantity(Section):
    """Exactly one of its keys is given."""

    rest_wavelength_um: PositiveFloat | None = None
    """Gives log10 of nu L_nu at this rest-frame wavelength, in solar luminosities."""
    rest_range_um: tuple[PositiveFloat, PositiveFloat] | None = None
    """Gives log10 of the luminosity within this rest-frame range, in solar luminosities."""
    band: str | None = None
    """Gives the observed flux density in Jy, in a filter or at a wavelength such as "870um"."""

    @model_validator(mode="after")
    def _check_definition(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give exactly one of rest_wavelength_um, rest_range_um and band")
        if self.rest_range_um and self.rest_range_um[0] >= self.rest_range_um[1]:
            raise ValueError("rest_range_um must give the shorter wavelength first")
        return self


def validate_derived_names(quantities: dict[str, DerivedQuantity]) -> dict[str, DerivedQuantity]:
    """Each name becomes three columns of `overview`, in which case does not distinguish names."""
    used_names = {column.name for column in OVERVIEW.columns}
    for name in quantities:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ValueError(f"the name {name!r} must be a letter, then letters, digits or _")
        columns = {name.lower() + suffix for suffix in ("", "_p16", "_p84")}
        if columns & used_names or _FIT_PARAMETERS.fullmatch(name.lower()):
            raise ValueError(f"{name!r} is already the name of a result; choose another")
        used_names |= columns
    return quantities
