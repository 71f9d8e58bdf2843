"""Compare the built-in queries with independent computations on the views."""

import numpy as np
import polars as pl
import pytest

from sedcat.outputs.sql.saved import load_saved_queries
from tests.support.processed import AWKWARD_NAMES

REQUIRED_PARAMETERS = {
    "closest_matches": {"object": "=1+1"},
    "assortativity": {"column": "redshift"},
}


def test_every_query_runs_and_documents_its_columns(processed):
    for query in load_saved_queries(processed.path):
        table = processed.table(query.name, **REQUIRED_PARAMETERS.get(query.name, {}))
        assert query.summary
        assert [c.name for c in table.itercols() if not c.description] == [], query.name


def test_queries_on_an_empty_catalogue_give_no_rows(catalog):
    for query in load_saved_queries(catalog.path):
        assert query.name in REQUIRED_PARAMETERS or catalog.sql(query.name).is_empty()


def test_overview_has_each_object_once_with_its_best_fit(processed):
    overview = processed.sql("overview")
    assert overview["object"].to_list() == sorted(processed.sql("objects")["object"])
    best = processed.sql("evidences").sort("ln_z").group_by("object").last()
    medians = processed.sql("averaged_summaries").filter(parameter="log_lir")
    expected = best.join(medians, on="object").sort("object")
    assert expected.height == 3
    assert (
        processed.sql("best_models")["object", "best_model", "log_lir", "log_lir_p84"].rows()
        == expected["object", "model", "median", "p84"].rows()
    )


def test_user_columns_do_not_shadow_results(catalog):
    before = catalog.sql("overview").columns
    results = [name for name in before if name not in catalog.sql("objects").columns]
    mine = {name: [7.0] for name in [*results, "my class"]}
    catalog.add_objects(pl.DataFrame({"object": ["a"], "redshift": [0.1]} | mine))
    [row] = catalog.sql("overview").to_dicts()
    assert all(row[name] is None and row[f"user_{name}"] == 7 for name in results)
    assert row["my class"] == 7


def test_tables_of_evidences_and_parameters(processed):
    evidences = processed.sql("evidence_table")
    for name, model, ln_z, error in processed.sql("evidences")[
        "object", "model", "ln_z", "ln_z_error"
    ].rows():
        row = evidences.row(by_predicate=pl.col("object") == name, named=True)
        assert (row[f"{model}_ln_z"], row[f"{model}_ln_z_error"]) == (ln_z, error)
    table = processed.table("parameter_table", component="stars", model="SB")
    stored = processed.sql("posterior_summaries").filter(model="SB", parameter="stars.temperature")
    assert all(name.startswith("stars.") for name in table.colnames[1:])
    assert table["stars.temperature_p16"].unit == "K"
    assert list(table["stars.temperature_p16"]) == stored.sort("object")["p16"].to_list()


def test_sample_rows_are_joint_draws(processed):
    wide = processed.sql("samples", object=AWKWARD_NAMES[0], model="SB+AGN")
    assert wide.height == 200
    share = 10.0 ** (wide["torus.log_lir"] - wide["log_lir"])
    # Each stored column is quantised, in steps of about 0.1 sigma.
    assert (wide["agn_fraction"] - share).std() < 0.15 * share.std()


def test_connections_list_exactly_the_edges(processed):
    table = processed.sql("connections", columns="true_class,degree")
    name_of = dict(table["id", "object"].rows())
    listed = {
        (name, name_of[int(other)])
        for name, others in table["object", "connections"].drop_nulls().rows()
        for other in others.split(",")
    }
    edges = set(processed.sql("edges")["object_a", "object_b"].rows())
    assert edges
    assert listed == edges | {(b, a) for a, b in edges}
    assert table["degree"].sum() == 2 * len(edges)


def test_archetypes_have_the_highest_betweenness(processed):
    top = processed.sql("nodes")["betweenness"].sort(descending=True)
    assert processed.sql("archetypes", n=1)["betweenness"][0] == top[0] > 0
    assert processed.sql("archetypes").height == processed.sql("nodes")["archetype"].sum()


def test_community_profiles(processed):
    members = (
        processed.sql("overview").drop_nulls("community").partition_by("community", as_dict=True)
    )
    for row in processed.sql("communities").to_dicts():
        group = members[row["community"],]
        assert row["n_members"] == group.height > 1
        assert row["silicate_strength"] == pytest.approx(group["silicate_strength"].median())
    rows = processed.sql("agn_by_community", min_members=1).to_dicts()
    assert sum(row["n_fitted"] for row in rows) == 3
    for row in rows:
        assert row["log_lir"] == pytest.approx(members[row["community"],]["log_lir"].median())


def test_a_community_of_one_has_its_members_spectrum(processed):
    nodes = processed.sql("nodes")
    name, community = nodes.filter(pl.len().over("community") == 1)["object", "community"].row(0)
    median = processed.sql("community_spectra", min_members=1).filter(community=community)
    ratio = median["flux"] / processed.sql("binned_spectra").filter(object=name)["flux_jy"][0]
    np.testing.assert_allclose(ratio, ratio[0])


def test_fits_to_distrust_are_the_flagged_ones(processed):
    flagged = processed.sql("evidences").filter(
        ~pl.col("converged")
        | pl.col("poor_fit")
        | pl.col("at_prior_edge")
        | pl.col("outlier").is_not_null()
    )
    listed = processed.sql("fits_to_distrust", best_only="false")
    assert flagged.height > 0
    assert sorted(listed["object", "model"].rows()) == sorted(flagged["object", "model"].rows())


def test_physical_properties_match_the_overview(processed):
    table = processed.sql("physical_properties")
    assert "log_dust_mass_p16" in table
    assert "log_stellar_mass" not in table
    columns = [name for name in table.columns if "agn" not in name]
    assert table[columns].equals(processed.sql("overview").drop_nulls("log_lir")[columns])
