import igraph
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import poisson

from sedcat import Catalog
from sedcat.runner.editing import edit_inputs
from sedcat.schemas.errors import SedcatError
from tests.support.graphs import read_farrah_graph
from tests.support.toy_survey import add_spectra, make_objects, make_spectrum, run, write_settings

RESULTS = ("nodes", "network", "robustness", "node_stability", "random_graphs")


@pytest.fixture(scope="module")
def farrah(shared, tmp_path_factory):
    """A catalogue whose stored pairs are the paper's, and the same graph in igraph."""
    names, edges = read_farrah_graph(shared)
    catalog = Catalog.init(tmp_path_factory.mktemp("farrah") / "catalog")
    catalog.add_objects(shared / "data" / "farrah2009" / "objects.csv")
    catalog.add_spectra(pa.concat_tables(make_spectrum(name, 0) for name in names))
    run(catalog, "similarity")
    with edit_inputs(catalog.store) as transaction, transaction.open_snapshot() as snapshot:
        pairs = snapshot.fetch_arrow(
            """
            SELECT pairs.* REPLACE (if([one.node, other.node] IN $links, -20, 20) AS log10_r)
            FROM stored.pairs
            JOIN internal.node_numbers AS one ON one.spectrum_id = a
            JOIN internal.node_numbers AS other ON other.spectrum_id = b
            """,
            links=[*edges.tolist(), *edges[:, ::-1].tolist()],
        )
        transaction.replace_rows("pairs", pairs)
    run(catalog, "network")
    return catalog, igraph.Graph(len(names), edges.tolist())


def test_the_figures_and_archetypes_of_farrah_2009(farrah):
    catalog, _ = farrah
    network = catalog.sql("FROM network").row(0, named=True)
    assert [network[name] for name in ("n_nodes", "n_edges", "n_isolated")] == [102, 519, 4]
    assert network["mean_degree"] == pytest.approx(10.18, abs=0.005)
    assert network["mean_path_length"] == pytest.approx(3.20, abs=0.005)
    assert network["assortativity"] == pytest.approx(0.313, abs=0.0005)
    top = catalog.sql("FROM nodes WHERE archetype ORDER BY betweenness_rank")
    assert top["object"].to_list() == [
        "Mrk 231",
        "IRAS 00275-2859",
        "IRAS 03538-6432",
        "IRAS 05189-2524",
        "Mrk 273",
        "IRAS 14348-1447",
    ]
    assert round(top["betweenness"][0]) == 839


def test_the_curves_by_degree(farrah):
    catalog, graph = farrah
    curve = catalog.sql("FROM neighbor_degrees")
    assert curve["k_nn"].to_list() == pytest.approx(
        [graph.knn()[1][k - 1] for k in curve["degree"]]
    )
    counts = catalog.sql("FROM degree_distribution")
    assert counts["n_nodes"].to_list() == np.bincount(graph.degree()).tolist()
    expected = 102 * poisson.pmf(counts["degree"], 2 * 519 / 102)
    assert counts["n_poisson"].to_list() == pytest.approx(expected)


def test_the_robustness_tests_start_from_the_stored_network(farrah):
    catalog, _ = farrah
    unmoved = catalog.sql("FROM node_stability JOIN nodes USING (object) WHERE test = 'threshold'")
    assert unmoved["rank_median"].to_list() == unmoved["betweenness_rank"].to_list()
    observed = catalog.sql("FROM random_graphs WHERE statistic = 'modularity'")["observed"]
    assert set(observed) == set(catalog.sql("FROM network")["modularity"])


@pytest.mark.parametrize(
    ("column", "categorical", "kind"),
    [
        ("redshift", False, "numeric"),
        ("degree", False, "numeric"),
        ("log_lir", False, "numeric"),
        ("optical_class", False, "categorical"),
        ("archetype", False, "categorical"),
        ("community", True, "categorical"),
    ],
)
def test_assortativity_by_a_column_agrees_with_igraph(farrah, column, categorical, kind):
    catalog, graph = farrah
    values = catalog.sql("FROM objects JOIN nodes USING (object) ORDER BY object")[column]
    known = graph.induced_subgraph(values.is_not_null().arg_true().to_list())
    values = values.drop_nulls()
    if kind == "numeric":
        expected = known.assortativity(values.to_list(), directed=False)
    else:
        expected = known.assortativity_nominal(values.rank("dense").to_list(), directed=False)
    row = catalog.sql("assortativity", column=column, categorical=categorical).row(0)
    assert row == (column, kind, pytest.approx(expected), known.ecount())


def test_assortativity_of_a_constant_and_of_an_unknown_column(farrah):
    catalog, _ = farrah
    assert catalog.sql("assortativity", column="n_compared")["assortativity"].item() is None
    with pytest.raises(SedcatError, match="no object has a value of redshfit"):
        catalog.sql("assortativity", column="redshfit")


def test_results_are_independent_of_insertion_order(tmp_path):
    def compute_results(name, *batches):
        catalog = Catalog.init(tmp_path / name)
        for numbers in batches:
            add_spectra(catalog, numbers)
            assert catalog.sql("FROM nodes").is_empty()
            run(catalog, "network")
        return [catalog.sql(f"FROM {view} ORDER BY ALL").rows() for view in RESULTS]

    together = compute_results("together", range(14))
    assert all(together)
    assert compute_results("apart", range(6, 14), range(6)) == together


def test_a_new_threshold_recomputes_only_the_network(catalog):
    add_spectra(catalog, range(6))
    write_settings(catalog)
    run(catalog, "network")
    linked = catalog.sql("FROM network")["n_edges"].item()
    assert linked == len(catalog.sql("FROM edges")) > 0
    write_settings(catalog, "[network]\nthreshold = -1e6")
    assert run(catalog, "network") == {"network": 1}
    assert catalog.sql("SELECT n_edges, mean_path_length FROM network").row(0) == (0, None)
    assert catalog.sql("FROM degree_distribution").rows() == [(0, 6, 6)]
    assert catalog.sql("FROM network_history ORDER BY threshold")["n_edges"].to_list() == [
        0,
        linked,
    ]
    assert catalog.sql("assortativity", column="redshift").row(0)[2:] == (None, 0)


def test_a_large_network_is_tested_only_on_request(catalog):
    add_spectra(catalog, range(4))
    settings = catalog.path / "sedcat.toml"
    settings.write_text("[robustness]\nmax_nodes = 3")
    assert "robustness" not in run(catalog, "network")
    reason = catalog.sql("FROM skipped WHERE processor = 'robustness'")["reason"].item()
    assert "4 nodes; raise robustness.max_nodes from 3" in reason
    for limit, computed in ((4, {"robustness": 1}), (5, {})):
        settings.write_text(f"[robustness]\nmax_nodes = {limit}")
        assert run(catalog, "network") == computed


def test_an_object_that_overlaps_no_other_is_a_flagged_node(catalog):
    catalog.add_objects(make_objects(["blue", "also blue", "red"]))
    for name, span in {"blue": (5, 25), "also blue": (5, 25), "red": (18, 40)}.items():
        points = pl.from_arrow(make_spectrum(name, 0))
        catalog.add_spectra(points.filter(pl.col("wavelength_um").is_between(*span)))
    run(catalog, "network")
    rows = catalog.sql("SELECT object, n_compared, few_compared FROM nodes ORDER BY object").rows()
    assert rows == [("also blue", 1, False), ("blue", 1, False), ("red", 0, True)]


def test_no_spectra_and_one_spectrum(catalog):
    assert run(catalog, "network") == {}
    assert catalog.sql("FROM degree_distribution").is_empty()
    add_spectra(catalog, [0])
    run(catalog, "network")
    assert catalog.sql("SELECT n_nodes, n_edges FROM network").rows() == [(1, 0)]
    assert catalog.sql("FROM failures").is_empty()
