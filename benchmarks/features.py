"""Features of simulated spectra with known truth, and of the galaxies of Farrah et al. (2009)."""

import argparse
import time

from sedcat.text import format_table
from tests.conftest import SHARED
from tests.support.spectral_features import (
    FEATURES,
    TRUTHS,
    measure_farrah_features,
    measure_noisy_copies,
)


def main(n_spectra):
    start, table = time.process_time(), []
    for kind, truth in TRUTHS.items():
        given, estimated = (measure_noisy_copies(truth, 20, n_spectra, e) for e in (True, False))
        for name, value in zip(FEATURES, truth, strict=True):
            errors = [rows[f"{name}_error"].median() for rows in (given, estimated)]
            figures = (value, given[name].median(), given[name].std(), *errors)
            table.append((kind, name, *(f"{figure:.3f}" for figure in figures)))
    milliseconds = 1e3 * (time.process_time() - start) / (2 * len(TRUTHS) * n_spectra)
    print(
        format_table(("kind", "feature", "truth", "median", "scatter", "error", "estimated"), table)
    )
    print(f"\n{milliseconds:.1f} ms a spectrum\n")
    labels = ("silicate_continuum", "spoon_class")
    real = [
        (name, *(f"{row[f]:.3f}" for f in FEATURES), *(row[label] for label in labels))
        for name, row in measure_farrah_features(SHARED).items()
    ]
    print(format_table(("object", *FEATURES, *labels), real))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=500, help="noisy copies of each kind")
    main(parser.parse_args().spectra)
