import re
from pathlib import Path

import pytest

from sedcat import SedcatError
from sedcat.schemas.settings.root import Settings
from sedcat.settings.file import read_settings
from sedcat.settings.reference import render_settings_page
from sedcat.settings.template import render_template


def parse_settings(catalog_directory, text):
    (catalog_directory / "sedcat.toml").write_bytes(
        text if isinstance(text, bytes) else text.encode()
    )
    return read_settings(catalog_directory)


def test_an_empty_file_and_the_template_mean_the_defaults(tmp_path):
    assert parse_settings(tmp_path, "") == parse_settings(tmp_path, render_template()) == Settings()


def test_every_commented_value_is_the_default(tmp_path):
    uncommented = re.sub(r"(?m)^# (?=\[|\w+ = )", "", render_template())
    assert uncommented.count("\nthreshold = 0.0") == 1
    assert parse_settings(tmp_path, uncommented).model_dump() == Settings().model_dump()


def test_the_reference_page_is_current():
    stored = (Path(__file__).parents[3] / "docs" / "settings.md").read_text(encoding="utf-8")
    assert stored == render_settings_page(), (
        "run: python -m sedcat.settings.reference > docs/settings.md"
    )


def test_a_file_saved_on_windows_is_read(tmp_path):
    assert parse_settings(tmp_path, "\ufeff[network]\r\nthreshold = -3\r\n").network.threshold == -3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[network]\ntreshold = 1", r"network\.treshold.*Did you mean 'threshold'"),
        ("[simlarity]", "Did you mean 'similarity'"),
        ("[components.torus]\nlibary = 'x'", "Did you mean 'library'"),
        ("[components.tours]", "do not use.*Did you mean 'torus'"),
        ("[similarity]\nbin_width_um = 1\nmin_bins = 40", "only 34 bins"),
        ("threshold = 1", r"belongs under \[network\]"),
        ("[network]\nseed = 1", "top of the file"),
        ("[similarity]\nbin_width_um = -1", r"similarity\.bin_width_um = -1"),
        ("[network]\nthreshold = nan", "finite"),
        ("[network\n", "not valid TOML.*line 1"),
        pytest.param("seed = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep arrays"),
        pytest.param("seed = " + "9" * 5000, "not valid TOML", id="long integer"),
        pytest.param("seed" + ".a" * 900 + " = 1", "seed", id="deep keys"),
        ("# é".encode("cp1252"), "not UTF-8"),
    ],
)
def test_errors_name_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(SedcatError, match=message):
        parse_settings(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "min_bins"),
    [("", 40), ("bin_width_um = 1", 16), ("wavelength_range_um = [5, 13]", 10)],
)
def test_default_min_bins_depends_on_the_binning(tmp_path, text, min_bins):
    assert parse_settings(tmp_path, f"[similarity]\n{text}").similarity.min_bins == min_bins
