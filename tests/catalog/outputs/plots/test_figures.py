"""What is drawn is checked against the views."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from click.testing import CliRunner
from matplotlib.collections import LineCollection, PathCollection

from sedcat import SedcatError
from sedcat.cli.main import cli
from sedcat.cli.plot import plot
from sedcat.outputs.plots.drawing import KINDS, draw_fit
from sedcat.outputs.plots.fit_result import load_fit
from sedcat.outputs.plots.label_placement import compute_label_positions
from tests.support.processed import AWKWARD_NAMES

NAME = AWKWARD_NAMES[2]
ARGUMENTS = {
    "sed": [NAME],
    "corner": [NAME, "-p", "log_lir", "-p", "stars.av"],
    "marginals": [NAME, "--model", "AGN"],
    "scatter": ["log_lir", "stars.av", "--color", "object"],
    "pair": [NAME, "sim-002"],
    "network": ["--color", "agn_fraction"],
    "eigenvectors": ["stars"],
    "coefficients": ["torus"],
    "reconstructions": ["stars"],
}


def get_drawn_points(axes):
    groups = [c for c in axes.collections if isinstance(c, PathCollection)]
    return sorted(map(tuple, np.concatenate([group.get_offsets() for group in groups]).tolist()))


@pytest.mark.parametrize("kind", sorted({*KINDS, *plot.commands} - {"redshift", "mass-sfr", "sfh"}))
def test_every_kind_is_a_pdf_of_a_journals_width(processed, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    words = ["plot", str(processed.path), kind, *ARGUMENTS.get(kind, [])]
    assert CliRunner().invoke(cli, words, catch_exceptions=False).exit_code == 0
    [path] = tmp_path.iterdir()
    pdf = path.read_bytes()
    assert b"/MediaBox [ 0 0 244.8 " in pdf or b"/MediaBox [ 0 0 511.2 " in pdf
    assert b"/Type3" not in pdf


def test_sed_curve_matches_stored_predictions(processed):
    top, bottom = processed.plot("sed", NAME, model="SB+AGN").axes
    curves = {line.get_label(): line.get_data() for line in top.lines}
    points = processed.sql("residuals").filter(object=NAME, model="SB+AGN").sort("wavelength_um")
    # Bands in which the model is smooth, so that its value is close to the band's.
    smooth = points.filter(points["band"].str.contains("twomass|pacs|spire"))
    assert smooth.height == 7
    middle = (smooth["predicted_p16_jy"] * smooth["predicted_p84_jy"]).sqrt()
    np.testing.assert_allclose(
        np.interp(smooth["wavelength_um"], *curves["SB+AGN"]), middle, rtol=0.15
    )
    assert {"starburst", "torus", "stars"} < set(curves)
    shown = np.concatenate([line.get_ydata() for line in bottom.lines[1:]])
    assert sorted(shown) == sorted(points["residual"])


def test_scatter_has_asymmetric_bars_and_units(processed):
    [axes] = processed.plot("scatter", "chi2", "log_lir").axes
    best = processed.sql("overview").drop_nulls("log_lir")
    assert get_drawn_points(axes) == sorted(best["chi2", "log_lir"].rows())
    [bars] = [c for c in axes.collections if isinstance(c, LineCollection)]
    ends = np.array(bars.get_segments())[:, :, 1]
    np.testing.assert_allclose(ends, best["log_lir_p16", "log_lir_p84"])
    assert r"L_{\odot}" in axes.get_ylabel()


@pytest.mark.parametrize("color", ["community", "true_class", "log_lir", "archetype", "component"])
def test_the_network_shows_every_node_and_link(processed, color):
    axes = processed.plot("network", color=color).axes[0]
    assert get_drawn_points(axes) == sorted(processed.sql("nodes")["x", "y"].rows())
    assert len(axes.collections[0].get_segments()) == processed.sql("edges").height


def test_dense_network_has_a_subsampling_caption(processed, monkeypatch):
    monkeypatch.setattr("sedcat.outputs.plots.links.MAX_LINKS", 1)
    figure = processed.plot("network")
    assert "strongest" in figure.get_supxlabel()
    assert 0 < len(figure.axes[0].collections[0].get_segments()) <= processed.sql("edges").height


def test_distributions_count_everything(processed):
    linked, _ = processed.plot("similarities").axes[0].containers
    assert sum(linked.datavalues) == processed.sql("edges").height
    assert processed.plot("degrees").axes[0].patches[0].get_data().values.sum() == 24


@pytest.mark.parametrize(
    ("kind", "arguments", "options", "message"),
    [
        ("seds", [], {}, "Did you mean 'sed'"),
        ("sed", [], {}, "object"),
        ("sed", ["no data"], {}, "has no fit"),
        ("sed", [NAME], {"model": "sb+agn"}, r"Did you mean 'SB\+AGN'"),
        ("corner", [NAME], {"parameters": ["loglir"]}, "Did you mean 'log_lir'"),
        ("scatter", ["redshift", "agn_frac"], {}, "Did you mean 'agn_fraction'"),
        ("scatter", ["redshift", "best_model"], {}, "not a number"),
        ("scatter", ["redshift", "log_lir"], {"model": "none"}, "model 'none'"),
        ("sed", [NAME], {"xlim": (0, 10)}, "xlim must be two increasing positive"),
        ("redshift", [NAME], {}, "is fixed"),
        ("sfh", [NAME], {}, "no stellar population"),
        ("mass-sfr", [], {}, "preset panchromatic"),
        ("network", [], {"color": "ebv"}, "No object has a value"),
    ],
)
def test_invalid_arguments_raise_a_descriptive_error(processed, kind, arguments, options, message):
    with pytest.raises(SedcatError, match=message):
        processed.plot(kind, *arguments, **options)


@pytest.mark.parametrize("kind", ["network", "communities", "similarities", "degrees", "knn"])
def test_empty_catalog_error_suggests_run(catalog, kind):
    with pytest.raises(SedcatError, match="sedcat run"):
        catalog.plot(kind)


def test_overwriting_a_figure_requires_the_flag(processed, tmp_path):
    path = tmp_path / "knn.png"
    path.write_text("mine")
    with pytest.raises(SedcatError, match="already exists"):
        processed.plot("knn", file=path)
    processed.plot("knn", file=path, overwrite=True, dpi=50)
    assert path.read_bytes().startswith(b"\x89PNG")


def test_scatter_passes_parameters_to_its_query(processed):
    options = {"query": "closest_matches", "parameters": {"object": "SIM-002", "n": 3}}
    [axes] = processed.plot("scatter", "log10_r", "log10_r", **options).axes
    assert len(axes.collections[0].get_offsets()) == 3


@pytest.fixture(scope="module")
def fit(processed):
    with processed.store.open_snapshot() as snapshot:
        return load_fit(snapshot, NAME, "SB+AGN")


def get_line_data(axes, label):
    [line] = [line for line in axes.lines if line.get_label() == label]
    return np.array(line.get_data())


def test_rest_frame_luminosity_matches_astropy(fit):
    wavelength, flux = get_line_data(draw_fit(fit, "sed").axes[0], "SB+AGN")
    axes = draw_fit(
        fit, "sed", rest_frame=True, luminosity=True, xlim=(2, 500), ylim=(1e8, 1e13)
    ).axes[0]
    distance = FlatLambdaCDM(70, 0.3).luminosity_distance(fit.redshift)
    expected = 4 * np.pi * distance**2 * flux * units.Jy * constants.c / (wavelength * units.um)
    np.testing.assert_allclose(
        get_line_data(axes, "SB+AGN"),
        [wavelength / (1 + fit.redshift), expected.to_value(units.solLum)],
        rtol=1e-3,
    )
    assert (axes.get_xlim(), axes.get_ylim()) == ((2, 500), (1e8, 1e13))


def test_unfitted_points_are_distinct_and_do_not_set_the_sed_limits(fit):
    unfitted = fit.residuals.head(2).with_columns(
        kind=pl.Series(["photometry", "spectrum"]),
        wavelength_um=pl.Series([2e5, 20.0]),
        flux_jy=1e-12,
        used=False,
    )
    extended = replace(fit, residuals=pl.concat([fit.residuals, unfitted]))
    before, after = (draw_fit(result, "sed").axes[0] for result in (fit, extended))
    assert after.get_xlim() == before.get_xlim()
    assert after.get_ylim()[0] == before.get_ylim()[0]
    assert get_line_data(after, "spectrum, not fitted").tolist() == [[20], [1e-12]]


def test_band_markers_follow_the_posterior_not_the_map(fit):
    residuals = fit.residuals.sort("wavelength_um").with_columns(pl.col("predicted_jy") / 5)
    axes = draw_fit(replace(fit, residuals=residuals), "sed").axes[0]
    _, flux = get_line_data(axes, "model in band")
    assert pl.Series(flux).is_between(*residuals["predicted_p16_jy", "predicted_p84_jy"]).all()


def test_redshift_posterior_keeps_both_modes(fit):
    samples = np.r_[np.linspace(0.9, 1.1, 900), np.linspace(3.9, 4.1, 100)]
    summary = pl.DataFrame({"parameter": "redshift", "p16": 0.94, "median": 1.01, "p84": 1.09})
    bimodal = replace(fit, samples={"redshift": samples}, summary=summary)
    density, edges, _ = draw_fit(bimodal, "redshift").axes[0].patches[0].get_data()
    mass = density * np.diff(edges)
    assert [mass[edges[1:] < 2].sum(), mass[edges[1:] > 3].sum()] == pytest.approx([0.9, 0.1])


def test_log_scatter_draws_limits_and_the_one_to_one_line(catalog):
    query = "FROM (VALUES (1, 1, .1), (2, -.2, .5), (3, 4, .1), (4, 0, NULL)) t(true_y, y, y_error)"
    [axes] = catalog.plot("scatter", "true_y", "y", query=query, log_y=True).axes
    assert get_drawn_points(axes) == [(1, 1), (2, 1.5), (3, 4), (4, 0.5)]
    assert get_line_data(axes, "upper limit").tolist() == [[2, 4], [1.5, 0.5]]
    np.testing.assert_array_equal(*get_line_data(axes, "1:1"))


@pytest.mark.parametrize("seed", range(3))
def test_labels_avoid_nodes_and_each_other(seed):
    nodes = np.random.default_rng(seed).normal(120, 15, (80, 2))
    size = np.array([45, 7])
    centers, _ = compute_label_positions(
        nodes,
        np.zeros(80, int),
        np.arange(6),
        np.tile(size, (6, 1)),
        np.array([[0, 0], [240, 240]]),
    )
    assert all(np.any(np.abs(a - b) > size) for a, b in combinations(centers, 2))
    assert np.all(np.any(np.abs(nodes[:, None] - centers) > size / 2, axis=2))


def test_outlier_is_marked_within_the_axes(fit):
    is_first = pl.int_range(pl.len()) == 0
    residuals = fit.residuals.with_columns(
        flux_jy=pl.when(is_first).then(1e-12).otherwise("flux_jy"),
        is_outlier=is_first,
        used=~is_first,
    )
    axes = draw_fit(replace(fit, residuals=residuals), "sed").axes[0]
    assert "outlier, excluded" in axes.get_legend_handles_labels()[1]
    assert axes.lines[-1].get_xydata().tolist() == [
        [residuals["wavelength_um"][0], axes.get_ylim()[0]]
    ]


def test_sed_panels_are_adjacent(fit):
    figure = draw_fit(fit, "sed")
    figure.draw_without_rendering()
    top, bottom = (axes.get_position() for axes in figure.axes)
    assert top.y0 - bottom.y1 < 0.05
    assert top.height > 0.6


def test_quantized_samples_do_not_alias_with_the_bins(fit):
    samples = np.round(np.random.default_rng(7).uniform(10, 13, 50_000), 1)
    figure = draw_fit(
        replace(fit, samples={"log_lir": samples}), "marginals", parameters=["log_lir"]
    )
    counts = figure.axes[0].patches[0].get_data().values[1:-1]
    assert counts.std() < 0.04 * counts.mean()
