"""The SQL of `agn_verdicts`, on made-up evidences."""

import duckdb
import numpy as np
import polars as pl
import pytest

from sedcat import queries


def compute_verdicts(ln_z, has_agn=(False, True, True), **columns):
    """`ln_z` is for the models SB, AGN and SB+AGN of one object."""
    defaults = {"agn_fraction_limit": [None, 1.0, 0.1], "converged": True, "poor_fit": False}
    defaults |= {"chi2": 10.0, "degrees_of_freedom": 10.0}
    evidences = pl.DataFrame(
        {"object": "o", "model": ["SB", "AGN", "SB+AGN"], "ln_z": np.array(ln_z, float)}
        | {"has_agn": pl.Series(has_agn, dtype=pl.Boolean)}
        | defaults
        | columns
    )
    connection = duckdb.connect()
    connection.register("evidences", evidences)
    connection.execute(
        "CREATE VIEW model_comparison AS "
        "SELECT object, model, row_number() OVER (ORDER BY ln_z DESC) AS rank FROM evidences"
    )
    return connection.sql(queries.read_query("views", "agn_verdicts")).fetchall()


@pytest.mark.parametrize(
    ("ln_z", "columns", "probability", "verdict", "limit"),
    [
        ([-5, -5, -5], {}, 0.5, "undetermined", 1),
        ([-5000, -3, -3.1], {}, 1, "AGN", 1),
        ([0, -900, np.log(40)], {}, 20 / 21, "probable AGN", 0.1),
        ([0, -900, np.log(0.5)], {}, 0.2, "no AGN", 0.1),
        (
            [0, -900, np.log(0.5)],
            {"agn_fraction_limit": [None, 1.0, 0.7]},
            0.2,
            "undetermined",
            0.7,
        ),
        ([0, -9000, -8000], {}, 0, "no AGN", 0.1),
        ([-50, -900, 0], {"poor_fit": True, "chi2": 200.0}, 1, "undetermined", 0.1),
        ([-50, -900, 0], {"poor_fit": True, "chi2": 40.0}, 1, "AGN", 0.1),
        ([-16, -900, 0], {"poor_fit": True, "chi2": 40.0}, 1, "probable AGN", 0.1),
        ([-50, -900, 0], {"converged": [True, True, False]}, 1, "undetermined", 0.1),
        ([-50, -900, 0], {"converged": [True, False, True]}, 1, "AGN", 0.1),
    ],
)
def test_models_with_an_agn_are_weighed_against_those_without(
    ln_z, columns, probability, verdict, limit
):
    [row] = compute_verdicts(ln_z, **columns)
    assert row[1:4] == (pytest.approx(probability), verdict, limit)


def test_a_verdict_needs_models_of_both_kinds():
    assert compute_verdicts([0, 0, 0], [False] * 3) == []
    assert compute_verdicts([0, 0, 0], [None, True, True]) == []
    assert compute_verdicts([0, 0, 0], [True] * 3)[0][1:3] == (None, "undetermined")
