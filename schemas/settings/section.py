"""The base of every table in `sedcat.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown keys are errors. A field's docstring is its comment in a new `sedcat.toml`.

    A validator finds the catalogue's directory, for settings that name a file, in
    `info.context["folder"]`. It must put the file's values in the setting: keys hash them, and
    the settings are read back from their JSON without that directory.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
