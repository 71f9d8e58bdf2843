"""The `[emulator]` table."""

from typing import Any, Literal

from pydantic import Field, model_validator

from sedcat.schemas.settings.section import Section


class TrainingSettings(Section):
    """How one library's emulator is trained."""

    design: Literal["auto", "han2012"] = "auto"
    """"auto" sizes the network to the library. "han2012" is Han & Han's: 16 components and a
    committee of four 20-node networks."""
    goal_dex: float = Field(default=0.01, gt=0)
    """The network grows until its held-out rms error is this, or growing no longer pays."""
    floor: float = Field(default=1e-8, gt=0, le=1e-2)
    """Flux densities below this fraction of an SED's peak are emulated as if they were at it."""
    max_seds: int = Field(default=40_000, ge=100)
    """A larger library is trained on a well-spread subset of this size."""


class EmulatorSettings(TrainingSettings):
    libraries: dict[str, TrainingSettings] = Field(default_factory=dict)
    """Any of these settings for one library alone, as in `libraries.clumpy.goal_dex = 0.005`."""

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        """Complete each library's table from the general one."""
        if not isinstance(data, dict) or not isinstance(data.get("libraries"), dict):
            return data
        general = {name: data[name] for name in TrainingSettings.model_fields if name in data}
        libraries = {
            name: general | own if isinstance(own, dict) else own
            for name, own in data["libraries"].items()
        }
        return data | {"libraries": libraries}

    def get_library_settings(self, library: str) -> TrainingSettings:
        """The settings that apply to a library."""
        general = TrainingSettings(**self.model_dump(exclude={"libraries"}))
        return self.libraries.get(library, general)
