"""`python -m sedcat.settings.reference` prints docs/settings.md."""

from collections.abc import Iterator

from pydantic import BaseModel

from sedcat.schemas.settings.derived import DerivedQuantity
from sedcat.schemas.settings.models import ComponentSettings, ModelDefinition
from sedcat.schemas.settings.priors import PriorSettings
from sedcat.schemas.settings.root import Settings
from sedcat.settings.template import get_description, to_toml

INTRODUCTION = """\
# Settings

<!-- Generated: python -m sedcat.settings.reference > docs/settings.md -->

Settings live in the catalogue's `sedcat.toml`. An empty file means the defaults, and an unknown key
is an error. After an edit, `sedcat status CAT` shows what the next run will compute.
[Fitting](fitting.md) shows how components, models and priors go together.
"""
NAMED_TABLES: dict[str, type[BaseModel]] = {
    "`[components.NAME]`": ComponentSettings,
    "`[models.NAME]`": ModelDefinition,
    "`[derived.NAME]`": DerivedQuantity,
    "A prior": PriorSettings,
}


def render_settings_page() -> str:
    defaults = Settings()
    sections = {f"`[{name}]`": type(v) for name, v in defaults if isinstance(v, BaseModel)}
    parts = {"Top level": Settings} | NAMED_TABLES | sections
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
        f"{''.join(_render_rows(section))}"
        for title, section in parts.items()
    )


def _render_rows(section: type[BaseModel]) -> Iterator[str]:
    defaults = section.model_construct().model_dump(mode="json", exclude_none=True)
    for name, field in section.model_fields.items():
        if field.description:
            default = f"`{to_toml(defaults[name])}`" if defaults.get(name, {}) != {} else ""
            yield f"| `{name}` | {default} | {get_description(field)} |\n"


if __name__ == "__main__":
    print(render_settings_page(), end="")
