"""The whole of `sedcat.toml`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from sedcat.schemas.settings.derived import DerivedQuantity, validate_derived_names
from sedcat.schemas.settings.emulator import EmulatorSettings
from sedcat.schemas.settings.fit import CosmologySettings, FitSettings
from sedcat.schemas.settings.models import ModelSettings
from sedcat.schemas.settings.network import NetworkSettings, RobustnessSettings
from sedcat.schemas.settings.similarity import SimilaritySettings


class Settings(ModelSettings):
    """An empty file means these defaults."""

    seed: int = Field(default=0, ge=0)
    """Mixed into every random seed. Change it for an independent repeat."""
    derived: Annotated[dict[str, DerivedQuantity], AfterValidator(validate_derived_names)] = Field(
        default_factory=dict
    )
    """Quantities to compute from every fit, without refitting, each a column of `overview`. Under
    [derived], write l6um = { rest_wavelength_um = 6 } or alma7 = { band = "870um" }."""
    emulator: EmulatorSettings = EmulatorSettings()
    fit: FitSettings = FitSettings()
    cosmology: CosmologySettings = CosmologySettings()
    similarity: SimilaritySettings = SimilaritySettings()
    network: NetworkSettings = NetworkSettings()
    robustness: RobustnessSettings = RobustnessSettings()
