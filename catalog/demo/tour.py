"""What the demo prints."""

import shlex
from pathlib import Path
from typing import Any

from sedcat.demo.survey import SimulatedSurvey
from sedcat.store.snapshot import Snapshot
from sedcat.text import format_table

_BEST_MODELS = """
SELECT
    object, true_class, best_model, strength,
    format('{:.2f}', log_lir), format('{:.2f}', true_log_lir),
    format('{:.2f} ({:.2f}-{:.2f})', agn_fraction, agn_fraction_p16, agn_fraction_p84),
    format('{:.2f}', true_agn_fraction)
FROM overview
WHERE best_model IS NOT NULL
ORDER BY true_agn_fraction, object
"""
_COMMUNITIES = """
SELECT
    community, count(*), first(object ORDER BY degree DESC, object),
    format('{:.2f}', median(pah62_ew_um)), format('{:+.2f}', median(silicate_strength)),
    mode(true_class ORDER BY true_class)
FROM overview
WHERE community IS NOT NULL
GROUP BY community
HAVING count(*) > 1
ORDER BY community
"""
_BRIDGE = "SELECT object FROM nodes ORDER BY robust_betweenness DESC, object LIMIT 1"


def format_introduction(survey: SimulatedSurvey) -> str:
    return (
        f"A SIMULATED survey: {len(survey.objects)} made-up galaxies with mid-infrared spectra, "
        f"{survey.photometry['object'].n_unique()} of them with photometry.\n"
        "The first run also compiles sedcat's kernels, which later runs reuse.\n"
    )


def format_results(snapshot: Snapshot, directory: Path, report: Path) -> str:
    """The best models, the network's figures and what to try next."""
    models = snapshot.fetch_rows(_BEST_MODELS)
    model_header = ("object", "made as", "best", "evidence", "log L_IR", "true", "AGN fraction")
    community_header = ("community", "members", "most linked", "PAH EW/um", "silicate", "mostly")
    [(bridge,)] = snapshot.fetch_rows(_BRIDGE)
    return "\n\n".join(
        [
            "Best models, beside the values that were simulated",
            format_table((*model_header, "true"), models),
            "A weak AGN can pass for warm dust in the starburst.",
            _format_network(snapshot.fetch_arrow("FROM network").to_pylist()[0], bridge),
            format_table(community_header, snapshot.fetch_rows(_COMMUNITIES)),
            _format_next_steps(
                shlex.quote(str(directory)), report, models[len(models) // 2][0], bridge
            ),
        ]
    )


def _format_network(figures: dict[str, Any], bridge: str) -> str:
    return (
        "The similarity network: {n_nodes} galaxies, {n_edges:,} links, mean degree "
        "{mean_degree:.1f},\nmean path {mean_path_length:.2f}, assortativity {assortativity:.2f}. "
        "{bridge} is its first archetype."
    ).format(bridge=bridge, **figures)


def _format_next_steps(directory: str, report: Path, fitted: str, bridge: str) -> str:
    return f"""\
The report, with figures, is {report}

Try next:
  sedcat sql {directory} best_models
  sedcat sql {directory} closest_matches object={bridge}
  sedcat sql {directory} "SELECT true_class, avg(degree) FROM overview GROUP BY ALL"
  sedcat plot {directory} sed {fitted}
  sedcat queries {directory}

For your own data, start with: sedcat init survey"""
