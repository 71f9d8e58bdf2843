import pytest
from pydantic import ValidationError

from sedcat.processors.fits.processor import get_scopes
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.root import Settings
from tests.support.fit_quadrature import build_toy_model


def test_changing_a_default_component_keeps_its_role_and_the_models():
    settings = Settings(components={"torus": {"library": "clumpy"}})
    assert settings.components["torus"].role == "agn"
    assert list(settings.models) == ["SB", "AGN", "SB+AGN"]
    assert settings.list_libraries() == ["clumpy", "starburst", "stars"]
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_listing_a_model_replaces_the_defaults():
    assert Settings(models={"one": {"components": ["torus"]}}).list_libraries() == ["torus"]


def test_a_prior_matters_only_to_the_models_that_use_it():
    before = get_scopes(Settings())
    after = get_scopes(Settings(components={"torus": {"priors": {"log_l": {"uniform": [8, 14]}}}}))
    assert [model for model in before if before[model] != after[model]] == ["AGN", "SB+AGN"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"models": {"m": {"components": ["tors"]}}}, "Did you mean 'torus'"),
        ({"models": {"m": {"components": ["torus", "torus"]}}}, "twice"),
        ({"components": {"a.b": {}}, "models": {"m": {"components": ["a.b"]}}}, "full stop"),
        ({"fit": {"extra_error": {"uniform": [1, 0]}}}, "lower bound"),
        ({"fit": {"extra_error": {"log_uniform": [0, 1]}}}, "positive"),
        ({"fit": {"extra_error": {"uniform": [0, 1], "fixed": 1}}}, "exactly one"),
        ({"fit": {"extra_error": -1}}, "negative"),
        ({"fit": {"wavelength_range_um": [1000, 1]}}, "shorter first"),
    ],
)
def test_bad_settings(given, message):
    with pytest.raises(ValidationError, match=message):
        Settings(**given)


@pytest.mark.parametrize(
    ("library", "priors", "message"),
    [
        ("curved", {"slop": 1}, "Did you mean 'slope'"),
        ("curved", {"slope": {"uniform": [0, 3]}}, "outside that parameter's range, 0 to 2"),
        ("curved", {"slope": {"normal": [9, 0.1]}}, "far outside"),
        ("curved", {"log_l": {"uniform": [1e8, 1e12]}}, "dust.log_l"),
        ("absolute", {"log_l": 10}, "parameters of library 'absolute' are: slope, curvature"),
        ("ragged", {"slope": 1.5, "curvature": 1.2}, "no models within the priors"),
    ],
)
def test_priors_that_the_library_cannot_honour(library, priors, message):
    with pytest.raises(SedcatError, match=message):
        build_toy_model({"dust": {"library": library, "priors": priors}})
