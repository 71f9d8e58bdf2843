"""Components, and the models that are sums of them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from sedcat.schemas.errors import suggest_names
from sedcat.schemas.settings.priors import PriorSettings, check_non_negative
from sedcat.schemas.settings.section import Section

DEFAULT_ROLES = {"starburst": "starburst", "torus": "agn", "stars": "stars"}
_LIBRARY_ROLES = DEFAULT_ROLES | {
    "accretion_disc": "agn",
    "bc03_kroupa": "stars",
    "radio_jet": "agn",
    "synchrotron": "radio",
}
_AGN_NAME = re.compile("(?<![a-z])(agn|torus|tori|clumpy|fritz|skirtor)(?![a-z])", re.IGNORECASE)
DEFAULT_MODELS = {
    "SB": ("starburst", "stars"),
    "AGN": ("torus", "stars"),
    "SB+AGN": ("starburst", "torus", "stars"),
}


def _infer_default_role(name: str, library: Any) -> str:
    """
    >>> _infer_default_role("nucleus", "fritz2006"), _infer_default_role("agn_host", "dl07")
    ('agn', 'host')
    """
    for word in (name, str(library)):
        if word in _LIBRARY_ROLES:
            return _LIBRARY_ROLES[word]
        if _AGN_NAME.search(word) and "host" not in word.lower():
            return "agn"
    return "host"


class ComponentSettings(Section):
    library: str
    """The library that gives its SED. Without this key, the one of the component's own name."""
    role: Literal["agn", "starburst", "stars", "host", "radio"] = "host"
    """The role "agn" counts towards `agn_fraction`. A name like "torus" implies it."""
    priors: dict[str, PriorSettings] = Field(default_factory=dict)
    """By parameter. The defaults span the library's ranges, and 6 to 16 in `log_l`."""
    screen_av: Annotated[PriorSettings | None, AfterValidator(check_non_negative)] = None
    """A prior on A_V (mag) puts the component behind a screen of dust."""
    tied_to: str | None = None
    """Sets the luminosity to 10^`log_ratio` times what that component absorbs, or else emits."""
    sfh: Literal["delayed_burst", "delayed", "exponential", "continuity"] | None = None
    """For a stellar population, its star formation history. The default is "delayed_burst"."""
    attenuation: Literal["calzetti", "charlot_fall"] | None = None
    """For a stellar population, its attenuation law. The default is "calzetti"."""
    nebular: bool | None = None
    """For a stellar population, false leaves out the lines and continuum of ionised gas."""


class ModelDefinition(Section):
    components: tuple[str, ...] = Field(min_length=1)
    """The components whose SEDs are summed."""


class ModelSettings(Section):
    components: dict[str, ComponentSettings] = Field(default_factory=dict, validate_default=True)
    """`starburst`, `torus` and `stars` always exist. Listing one changes only the keys given."""
    models: dict[str, ModelDefinition] = Field(default_factory=dict, validate_default=True)
    """Listing any model replaces SB, AGN and SB+AGN."""

    @field_validator("components", mode="before")
    @classmethod
    def _merge_default_components(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        listed: dict[str, Any] = {name: {} for name in DEFAULT_ROLES}
        return {
            name: {"library": name, "role": _infer_default_role(name, keys.get("library"))} | keys
            if isinstance(keys, dict)
            else keys
            for name, keys in (listed | given).items()
        }

    @field_validator("models")
    @classmethod
    def _apply_default_models(
        cls, given: dict[str, ModelDefinition], info: ValidationInfo
    ) -> dict[str, ModelDefinition]:
        for name in info.data.get("components", ()):
            if not given and name not in DEFAULT_ROLES:
                raise ValueError(
                    f"the default models do not use [components.{name}]. List it in the "
                    f"components of a [models.NAME] table.{suggest_names(name, DEFAULT_ROLES)}"
                )
        return given or {
            name: ModelDefinition(components=parts) for name, parts in DEFAULT_MODELS.items()
        }

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.components:
            if "." in name or not name:
                raise ValueError(f"the component name {name!r} must be a word with no full stop")
        for name, model in self.models.items():
            if len(set(model.components)) < len(model.components):
                raise ValueError(
                    f"model {name!r} lists a component twice. To use a library twice, "
                    "define a second component with the same library."
                )
            for part in model.components:
                if part not in self.components:
                    raise ValueError(
                        f"model {name!r} needs a [components.{part}] table."
                        + suggest_names(part, self.components)
                    )
        return self

    def get_model_components(self, model: str) -> dict[str, ComponentSettings]:
        """A model's components, sorted, since the order of a sum does not matter."""
        return {name: self.components[name] for name in sorted(self.models[model].components)}

    def list_libraries(self) -> list[str]:
        """Names of the libraries that some model uses."""
        return sorted(
            {c.library for m in self.models for c in self.get_model_components(m).values()}
        )
