"""The report in Chromium, offline, on local files."""

import os
import shutil

import polars as pl
import pytest

from sedcat.processors.fits import fitting
from tests.support import toy_survey as toy
from tests.support.browser import CHROMIUM_ARGUMENTS
from tests.support.processed import AWKWARD_NAMES


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        if os.environ.get("CI") == "true":
            pytest.fail("CI needs chromium")
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_ARGUMENTS)


@pytest.fixture
def page(browser):
    """Fails the test if a script raises an error, or requests anything but a local file."""
    context = browser.new_context(offline=True)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda r: r.url.startswith("file:") or errors.append(r.url))
    yield page
    context.close()
    assert errors == []


@pytest.fixture(scope="module")
def report(processed, tmp_path_factory):
    """The page of a report whose directory was moved after it was written."""
    directory = tmp_path_factory.mktemp("report")
    index = processed.report(directory / "written", title="<i>Survey</i>")
    return index.parent.rename(directory / "moved") / index.name


def get_listed_names(page):
    return page.locator("#objects tbody td:first-child").all_text_contents()


def wait_for_object(page, name):
    page.wait_for_function(
        "name => document.querySelector('#object:not([hidden]) h2 b')?.textContent === name",
        arg=name,
    )


def open_object(page, name):
    page.evaluate("name => { location.hash = '#object=' + encodeURIComponent(name) }", name)
    wait_for_object(page, name)


def test_sorting_by_keyboard_keeps_the_focus(processed, report, page):
    page.goto(report.as_uri())
    overview = processed.sql("overview")
    assert page.inner_text("h1") == "<i>Survey</i>"
    assert page.locator("#simulated").count() == 0
    assert sorted(get_listed_names(page)) == overview["object"].to_list()
    page.focus("#objects th button:text-is('log_lir')")
    for descending in (False, True):
        page.keyboard.press("Enter")
        expected = overview.sort("log_lir", descending=descending, nulls_last=True)
        assert get_listed_names(page)[:3] == expected["object"][:3].to_list()


def test_filters_match_sql_or_explain_the_error(processed, report, page):
    page.goto(report.as_uri())
    for search, predicate in {
        "b20902": "object LIKE 'B2%'",
        "SIM 002": "object = 'SIM-002'",
        "=1+1": "object = '=1+1'",
        "sim, redshift > 0.15": "object LIKE 'SIM%' AND redshift > 0.15",
        "poor_fit = false": "NOT poor_fit",
        "best_model != agn": "best_model != 'AGN'",
        "Redshift > 0.1": "redshift > 0.1",
        "redshift > 0.05 and degree >= 2": "redshift > 0.05 AND degree >= 2",
        "degree = 0 OR log_lir != null": "degree = 0 OR log_lir IS NOT NULL",
    }.items():
        page.fill("#search", search)
        expected = processed.sql(f"FROM overview WHERE {predicate}")["object"].to_list()
        assert sorted(get_listed_names(page)) == sorted(expected) != [], search
        assert page.text_content("#filter-error") == ""
    for search, message in {
        "redshfit > 1": "Did you mean redshift",
        "redshift > far": "needs a number",
        "poor_fit = maybe": "true or false",
        "redshift => 1": "Unknown operator",
    }.items():
        page.fill("#search", search)
        assert message in page.inner_text("#filter-error")


def test_network_recolors_zooms_and_opens_objects(processed, report, page):
    page.goto(report.as_uri())
    page.select_option("#color", "true_class")
    classes = set(processed.sql("objects")["true_class"].drop_nulls())
    assert set(page.locator("#legend > span").all_inner_texts()) == classes
    initial = page.evaluate("view.pixels")
    page.click("#zoom-in")
    assert page.evaluate("view.pixels") != initial
    page.click("#zoom-reset")
    assert page.evaluate("view.pixels") == initial
    x, y = page.evaluate("name => view.pixels[names.indexOf(name)]", AWKWARD_NAMES[2])
    page.click("#graph", position={"x": x, "y": y})
    wait_for_object(page, AWKWARD_NAMES[2])


def test_object_page_has_values_legends_and_navigation(processed, report, page):
    page.goto(report.as_uri())
    first, second = get_listed_names(page)[:2]
    open_object(page, first)
    [row] = processed.sql("overview").filter(object=first).to_dicts()
    assert row["best_model"] in page.inner_text("#object .cards")
    assert row["agn_verdict"] in page.inner_text("#verdict")
    n_points = processed.sql("photometry").filter(object=first).height
    assert page.locator("#sed .point").count() == 2 * n_points
    legend = page.locator("#sed-legend > span")
    assert legend.filter(has_text="photometry").locator("circle").count() == 1
    assert legend.filter(has_text="model").locator("circle").count() == 0
    closest = processed.sql("closest_matches", object=first, n=5)["other"].to_list()
    assert page.locator("#closest a").all_inner_texts() == closest
    assert all(
        swatch.bounding_box()["width"] > 10 for swatch in page.locator(".swatch:visible").all()
    )
    assert page.locator("#previous").count() == 0
    page.click("#next")
    wait_for_object(page, second)
    page.click("#previous")
    wait_for_object(page, first)
    open_object(page, "no data")
    assert "no spectrum or photometry" in page.inner_text("#object")


def test_undetected_agn_is_an_upper_limit(processed, report, page):
    page.goto(report.as_uri())
    for row in processed.sql("best_models").to_dicts():
        open_object(page, row["object"])
        text = page.inner_text("#object .cards dd")
        assert text.startswith("<") == (row["agn_probability"] <= 0.9)
        if text.startswith("<"):
            assert 0 <= float(text[1:]) - row["agn_fraction_limit"] <= 0.01


def test_clear_wins_exclude_weak_evidence(processed, report, page):
    page.goto(report.as_uri())
    counts = page.locator("#best-models td:last-child").all_inner_texts()
    sql = "FROM overview WHERE ln_bayes_factor >= 2.5 AND winner AND NOT poor_fit"
    assert sum(map(int, counts)) == processed.sql(sql).height


def test_view_is_restored_after_back(report, page, tmp_path):
    def get_state():
        legend = page.inner_text("#legend")
        return page.input_value("#search"), get_listed_names(page), legend, page.inner_text("thead")

    page.goto(report.as_uri())
    page.fill("#search", "redshift > 0.1")
    page.check("#all-columns")
    page.select_option("#color", "true_class")
    page.click("#objects th button:text-is('redshift')")
    expected = get_state()
    (tmp_path / "other.html").write_text("<p>Another page")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert get_state() == expected


def test_missing_neighbor_script_leaves_the_page_intact(processed, report, page, tmp_path):
    directory = shutil.copytree(report.parent, tmp_path / "copy")
    page.goto((directory / report.name).as_uri())
    neighbor = processed.sql("closest_matches", object="SIM-002")["other"][0]
    key = page.evaluate("name => data.scripts[names.indexOf(name)]", neighbor)
    (directory / f"objects/{key}.js").unlink()
    open_object(page, "SIM-002")
    assert page.locator("#sed, #matches").count() == 2
    assert page.inner_text("#closest").count("did not load") == 1


@pytest.mark.parametrize("width", [390, 965])
def test_pages_do_not_overflow(report, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    open_object(page, AWKWARD_NAMES[0])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = [flags.bounding_box() for flags in page.locator(".flags:visible").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= width


def test_thousands_of_objects_with_limits_before_any_run(catalog, page):
    page.goto(catalog.report().as_uri())
    assert page.inner_text("#count") == "0 of 0"
    catalog.add_objects(pl.DataFrame({"object": [f"G{i}" for i in range(3000)], "redshift": 0.1}))
    points = {
        "band": ["wise_w1", "wise_w3", "wise_w4"],
        "flux_jy": [0.1, -0.01, 0.5],
        "error_jy": [0.01, 0.01, None],
        "limit_sigma": [None, None, 3.0],
    }
    catalog.add_photometry(pl.DataFrame({"object": "G2999"} | points))
    (catalog.path / "SIMULATED.txt").touch()
    page.goto(catalog.report().as_uri())
    assert "Simulated" in page.inner_text("#simulated")
    assert "Waiting for the next run" in page.inner_text("#attention")
    assert (page.inner_text("#count"), len(get_listed_names(page))) == ("3000 of 3000", 100)
    container = page.locator("#object-list")
    container.evaluate("node => node.scrollTo(500, 1500)")
    heading = page.locator("#objects th").first.bounding_box()
    assert heading["y"] == pytest.approx(container.bounding_box()["y"], abs=2)
    page.fill("#search", "pending")
    assert get_listed_names(page) == ["G2999"]
    open_object(page, "G2999")
    assert page.locator("#sed circle.point").count() == 1
    assert page.locator("#sed path.point").count() == 2
    assert "upper limit" in page.inner_text("#sed-legend")


def test_object_with_a_failed_fit_has_a_warning_and_no_verdict(catalog, page, monkeypatch):
    original_fit = fitting.fit

    def fail_composite_model(model, *arguments):
        if len(model.components) > 1:
            raise RuntimeError("<injected> failure")
        return original_fit(model, *arguments)

    monkeypatch.setattr(fitting, "fit", fail_composite_model)
    toy.write_settings(catalog, toy.FIT_SETTINGS.format(faintest=6))
    toy.add_template(catalog, "cold", 35)
    toy.add_template(catalog, "warm", 200)
    catalog.add_objects(toy.make_objects(["a"]))
    catalog.add_photometry(toy.make_photometry("a", 0))
    toy.run(catalog)
    page.goto(catalog.report().as_uri())
    assert page.inner_text("#objects td.warning") == "failed"
    open_object(page, "a")
    assert "<injected> failure" in page.inner_text("#warnings")
    assert page.locator("#verdict, #sed .model").count() == 0
    assert page.locator("#sed .point").count() == 5
