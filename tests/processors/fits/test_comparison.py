"""The SQL of `model_comparison` and `averaged_summaries`, on made-up evidences."""

import duckdb
import numpy as np
import polars as pl
import pytest

from sedcat import queries


def create_views(ln_z, *, error=0.03, converged=True, n_models=2):
    """Models a and b of one object. Their samples of x are even over 0-1 and 10-11."""
    labels = pl.DataFrame({"object": "o", "model": ["a", "b"]})
    evidences = labels.with_columns(
        ln_z=np.array(ln_z, float), ln_z_error=error, converged=converged, poor_fit=False
    )
    samples = np.random.default_rng(0).permutation(np.linspace(0, 1, 2000))
    arrays = labels.with_columns(
        parameter=pl.lit("x"), samples=pl.Series([samples, samples + 10]).arr.to_list()
    )
    summaries = arrays.with_columns(
        pl.col("samples").list.median().alias(name)
        for name in ("median", "p16", "p25", "p75", "p84", "map")
    )
    connection = duckdb.connect()
    connection.register("evidences", evidences)
    connection.register("posterior_arrays", arrays)
    connection.register("posterior_summaries", summaries)
    connection.execute(
        "CREATE SCHEMA internal; "
        "CREATE TABLE internal.current (processor TEXT, object TEXT, version TEXT); "
        f"CREATE TABLE internal.scopes AS SELECT 'fits' AS processor FROM range({n_models})"
    )
    connection.execute("CREATE TABLE internal.stored_average_keys (object TEXT)")
    for name, query in (
        ("model_comparison", queries.read_query("views", "model_comparison")),
        ("averaged_summaries", queries.read_query("internal", "computed_averages")),
    ):
        connection.execute(f"CREATE VIEW {name} AS {query}")
    return connection


@pytest.mark.parametrize(
    ("lead", "options", "strength", "winner"),
    [
        (0.9, {}, "inconclusive", False),
        (1.1, {}, "weak", True),
        (3, {}, "moderate", True),
        (5000, {}, "strong", True),
        (3, {"error": 1.5}, "inconclusive", False),
        (6, {"converged": False}, "strong", False),
    ],
)
def test_verdicts(lead, options, strength, winner):
    connection = create_views([-9000 - lead, -9000], **options)
    rows = connection.sql("SELECT model, strength, winner FROM model_comparison ORDER BY rank")
    assert rows.fetchall() == [("b", strength, winner), ("a", strength, False)]


@pytest.mark.parametrize(
    ("odds", "median", "p84"), [(3, 2 / 3, 10.36), (1 / 3, 10 + 1 / 3, 10.787), (1e200, 0.5, 0.5)]
)
def test_models_are_averaged_by_their_odds(odds, median, p84):
    [row] = (
        create_views([np.log(odds), 0]).sql("SELECT median, p84 FROM averaged_summaries").fetchall()
    )
    assert row == pytest.approx((median, p84), abs=0.04)
