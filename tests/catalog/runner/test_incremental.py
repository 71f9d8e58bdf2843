"""A run computes exactly what changed, and no view shows a stale result before it."""

import re
import shutil

import pytest

from sedcat import Catalog, queries
from sedcat.inputs.headings import parse_heading
from tests.support import toy_survey as toy


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    catalog = Catalog.init(tmp_path_factory.mktemp("finished") / "catalog")
    toy.write_settings(catalog, toy.FIT_SETTINGS.format(faintest=6))
    toy.add_template(catalog, "cold", 35)
    toy.add_template(catalog, "warm", 200)
    toy.add_spectra(catalog, range(6))
    for number in range(2):
        catalog.add_photometry(toy.make_photometry(f"G{number:03}", number))
    assert toy.run(catalog) == {
        "emulators": 2, "fits": 4, "binning": 6, "similarity": 15, "network": 1, "features": 6
    }  # fmt: skip
    return catalog


@pytest.fixture
def survey(finished, tmp_path):
    return Catalog(shutil.copytree(finished.path, tmp_path / "moved"))


def count_rows(catalog, view):
    return catalog.sql(f"SELECT count(*) FROM {view}").item()


def test_a_second_run_in_another_folder_computes_nothing(survey):
    assert toy.run(survey) == {}
    assert survey.sql("SELECT sum(n_computed) FROM runs WHERE run_id = 2").item() == 0


def test_a_new_spectrum_costs_its_own_pairs_and_the_network(survey):
    toy.add_spectra(survey, [6])
    assert (count_rows(survey, "similarities"), count_rows(survey, "nodes")) == (15, 0)
    status = survey.status().processors
    assert (status["binning"].why_pending, status["network"].why_pending) == (
        "1 new",
        "1 inputs changed",
    )
    assert toy.run(survey) == {"binning": 1, "similarity": 6, "network": 1, "features": 1}


def test_a_corrected_redshift_redoes_that_object_alone(survey):
    survey.add_objects(toy.make_objects(["G001"], redshift=0.06))
    assert survey.sql("SELECT DISTINCT object FROM evidences")["object"].to_list() == ["G000"]
    assert (count_rows(survey, "similarities"), count_rows(survey, "network")) == (10, 0)
    assert toy.run(survey) == {
        "fits": 2,
        "binning": 1,
        "similarity": 5,
        "network": 1,
        "features": 1,
    }


def test_a_corrected_flux_redoes_only_that_objects_fits(survey):
    survey.add_photometry(toy.make_photometry("G001", 9), replace=True)
    assert toy.run(survey) == {"fits": 2}


def test_notes_and_row_order_redo_nothing(survey):
    survey.add_objects(toy.make_objects(["G001", "G000"], note=["merger", "it's odd"]))
    survey.add_photometry(toy.make_photometry("G001", 1).take([4, 2, 0, 1, 3]))
    survey.add_spectra(toy.make_spectrum("G002", 2).sort_by([("flux_jy", "descending")]))
    assert toy.run(survey) == {}


def test_a_changed_prior_redoes_only_its_models_and_going_back_nothing(survey):
    original = toy.FIT_SETTINGS.format(faintest=6)
    before = toy.read_contents(survey)
    prior = 'library = "warm"\npriors.log_l = { uniform = [8, 14] }'
    toy.write_settings(survey, original.replace('library = "warm"', prior))
    assert survey.status().processors["fits"].why_pending == "2 settings changed"
    assert toy.run(survey) == {"fits": 2}
    toy.write_settings(survey, original)
    assert toy.run(survey) == {}
    assert toy.read_contents(survey) == before
    assert count_rows(survey, "evidences_history") == 6


def test_a_retrained_emulator_redoes_only_its_fits(survey):
    toy.add_template(survey, "warm", 300)
    assert toy.run(survey) == {"emulators": 1, "fits": 2}


def test_a_new_threshold_recomputes_no_pair(survey):
    toy.write_settings(survey, toy.FIT_SETTINGS.format(faintest=6) + "[network]\nthreshold = 1e9")
    assert toy.run(survey) == {"network": 1}
    assert count_rows(survey, "edges") == 15


def test_a_removed_object_leaves_every_view(survey):
    survey.remove_objects("G000")
    assert "G000" not in repr(toy.read_contents(survey))
    assert toy.run(survey) == {"network": 1}


def test_only_runs_a_step_and_what_it_builds_on(survey):
    survey.add_objects(toy.make_objects(["G001"], redshift=0.06))
    assert toy.run(survey, "network") == {"binning": 1, "similarity": 5, "network": 1}


def test_an_upgrade_empties_no_view(survey, release):
    release.raise_version("emulators")
    assert count_rows(survey, "evidences WHERE outdated") == 4
    assert survey.status().processors["fits"].why_pending == "4 outdated"
    assert toy.run(survey) == {"emulators": 2, "fits": 4}
    assert (
        count_rows(survey, "evidences WHERE NOT outdated")
        == count_rows(survey, "evidences_history")
        == 4
    )


def test_a_result_is_traced_to_its_run_settings_and_packages(survey):
    import numpy

    [row] = survey.sql(
        "SELECT run_id, settings ->> 'threshold' AS threshold, packages ->> 'numpy' AS numpy "
        "FROM provenance WHERE processor = 'network'"
    ).rows()
    assert row == (1, "0.0", numpy.__version__)


def test_no_model_is_best_while_a_rival_is_pending(survey):
    survey.remove_library("warm")
    assert count_rows(survey, "evidences") == 2
    assert (
        count_rows(survey, "model_comparison")
        == count_rows(survey, "overview WHERE log_lir > 0")
        == 0
    )
    assert "names the library 'warm'" in str(survey.status())


def test_a_users_column_can_have_any_name_that_our_sql_uses(survey):
    sql = " ".join(path.read_text() for path in queries.QUERY_DIRECTORY.rglob("*.sql")).lower()
    words = {word for word in re.findall(r"\b[a-z][a-z_]+", sql) if not parse_heading(word)[0]}
    words = {word for word in words if not word.startswith("user_")} | {"filename"}
    before = toy.read_contents(survey, ["similarities", "evidences"])
    summary = survey.add_objects(toy.make_objects(["G000"], **{word: ["x"] for word in words}))
    assert "'user_degree'" in str(summary)
    toy.add_spectra(survey, [6])
    survey.add_photometry(toy.make_photometry("G006", 6))
    assert toy.run(survey)["fits"] == 2
    survey.remove_objects(["G006"])
    toy.run(survey)
    assert toy.read_contents(survey, before) == before
    assert survey.report().exists()
    for query in ("best_models", "connections", "communities", "fits_to_distrust", "archetypes"):
        assert survey.sql(query).columns
