"""What to cite for a catalogue's results, and the settings that a methods section needs."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from textwrap import TextWrapper
from typing import Any

from sedcat import __version__
from sedcat.store.snapshot import Snapshot

# For each processor: its tables in sedcat.toml, and the references for its method.
_METHODS: dict[str, tuple[tuple[str, ...], dict[str, str]]] = {
    "fits": (
        ("cosmology", "fit", "emulator"),
        {
            "Han & Han 2012, ApJ, 749, 123": "Bayesian SED fits with emulated model libraries",
            "Murphy et al. 2011, ApJ, 737, 67": "the calibration of log_sfr_ir",
        },
    ),
    "similarity": (
        ("similarity",),
        {"Farrah et al. 2009, ApJ, 700, 395": "the Bayes factor of two spectra, and their network"},
    ),
    "network": (
        ("network",),
        {"Traag, Waltman & van Eck 2019, Scientific Reports, 9, 5233": "Leiden communities"},
    ),
    "robustness": (("robustness",), {}),
    "features": ((), {"Spoon et al. 2007, ApJ, 654, L49": "PAH and silicate features and classes"}),
}
_OPACITY = "Weingartner & Draine 2001, ApJ, 548, 296; Draine 2003, ARA&A, 41, 241"
_NAUTILUS = "Lange 2023, MNRAS, 525, 3181"
_GALACTIC = "Fitzpatrick et al. 2019, ApJ, 886, 108"


def cite(snapshot: Snapshot) -> str:
    """Format the references and settings of the methods and libraries behind current results."""
    done = snapshot.fetch_rows(
        "SELECT DISTINCT processor FROM internal.current "
        "UNION SELECT 'similarity' FROM internal.current WHERE processor = 'binning'"
    )
    used = [name for name in _METHODS if (name,) in done]
    if not used:
        return f"sedcat {__version__}\n\nThis catalogue has no results yet, so no method to cite."
    sections = {
        "References": [f"{source}: {use}" for source, use in _list_references(snapshot, used)],
        "Models": list(_describe_models(snapshot)) if "fits" in used else [],
        "Priors": list(_describe_priors(snapshot)),
        "Settings": list(_describe_settings(snapshot.manifest.settings, used)),
        "Software": list(_describe_software(snapshot)),
    }
    item = TextWrapper(100, initial_indent="  ", subsequent_indent="      ").fill
    return "\n\n".join(
        "\n".join([title, *map(item, lines)]) for title, lines in sections.items() if lines
    )


def _list_references(snapshot: Snapshot, used: list[str]) -> Iterator[tuple[str, str]]:
    for name in used:
        yield from _METHODS[name][1].items()
    settings = snapshot.get_settings()
    parts = [p for model in settings.models for p in settings.get_model_components(model).values()]
    has_screen = "fits" in used and any(part.screen_av for part in parts)
    if has_screen or ("similarity" in used and settings.similarity.extinction_curve is None):
        yield _OPACITY, "the opacity of the dust"
    if "fits" not in used:
        return
    if settings.fit.sampler == "nautilus":
        yield _NAUTILUS, "nautilus, for evidences and posteriors"
    else:
        yield (
            _NAUTILUS,
            "nautilus, the fallback where adaptive importance sampling converges slowly",
        )
    if snapshot.fetch_rows(
        "SELECT 1 FROM objects SEMI JOIN evidences USING (object) WHERE ebv > 0"
    ):
        yield _GALACTIC, "Galactic reddening"
    for library, citation in snapshot.fetch_rows(
        "SELECT library, citation FROM libraries ORDER BY 1"
    ):
        if library in settings.list_libraries():
            yield (citation or "No citation was given").rstrip("."), f"the library {library}"


def _describe_models(snapshot: Snapshot) -> Iterator[str]:
    settings = snapshot.get_settings()
    for model in settings.models:
        parts = settings.get_model_components(model).items()
        yield f"{model} = " + " + ".join(
            name if part.library == name else f"{name} (library {part.library})"
            for name, part in parts
        )
    for library, rms_dex in snapshot.fetch_rows(
        "SELECT library, rms_dex FROM emulators WHERE template_names IS NULL ORDER BY 1"
    ):
        if library in settings.list_libraries():
            yield f"The emulator of {library} has an rms error of {rms_dex:.2g} dex."


def _describe_priors(snapshot: Snapshot) -> Iterator[str]:
    rows = snapshot.fetch_rows(
        "SELECT parameter, string_agg(DISTINCT model, ', ' ORDER BY model), "
        "kind, low, high, mean, sigma FROM priors GROUP BY ALL ORDER BY ALL"
    )
    for parameter, group in groupby(rows, key=itemgetter(0)):
        used = [(models, _format_prior(*prior)) for _, models, *prior in group]
        if len(used) == 1:
            yield f"{parameter}: {used[0][1]}"
        elif len({models for models, _ in used}) == len(used):
            yield from (f"{parameter}: {prior}, in {models}" for models, prior in used)
        else:
            yield f"{parameter}: differs between objects; see the view priors"


def _format_prior(
    kind: str, low: float | None, high: float | None, mean: float, sigma: float
) -> str:
    if kind == "fixed":
        return f"fixed at {low:g}"
    bounds = f" from {low:g} to {high:g}" if None not in (low, high) else ""
    if kind == "student_t":
        return f"Student's t (centre {mean:g}, scale {sigma:g}, 2 degrees of freedom){bounds}"
    if kind == "uniform_share":
        return f"uniform in L / (L + the host's L), with log L{bounds}"
    return (
        f"normal ({mean:g} +/- {sigma:g})" if kind == "normal" else kind.replace("_", "-")
    ) + bounds


def _describe_settings(values: Mapping[str, Any], used: list[str]) -> Iterator[str]:
    yield f"seed = {values['seed']}"
    for table in (table for name in used for table in _METHODS[name][0]):
        shown = (f"{key} = {_format_value(v)}" for key, v in values[table].items() if v is not None)
        yield f"[{table}] " + ", ".join(shown)


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item is not None}
    text = json.dumps(value)
    return text if len(text) < 200 else "(a table; see the view settings)"


def _describe_software(snapshot: Snapshot) -> Iterator[str]:
    for version, packages in snapshot.fetch_rows(
        "SELECT DISTINCT sedcat_version, packages FROM runs "
        "WHERE run_id IN (SELECT run_id FROM internal.current) ORDER BY ALL"
    ):
        others = ", ".join(f"{name} {number}" for name, number in json.loads(packages).items())
        yield f"sedcat {version}, with {others}"
