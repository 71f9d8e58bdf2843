from sedcat.demo.survey import simulate_survey
from sedcat.runner.editing import edit_inputs


def get_expected_libraries(catalog):
    query = "SELECT library, optional FROM internal.work WHERE processor = 'builtins'"
    return dict(catalog.sql(query).rows())


def write_settings(catalog, text):
    (catalog.path / "sedcat.toml").write_text(text)
    with edit_inputs(catalog.store):
        pass


def test_libraries_are_required_only_when_there_is_something_to_fit(catalog):
    survey = simulate_survey(2, n_photometry=1)
    catalog.add_objects(survey.objects)
    catalog.add_spectra(survey.spectra)
    assert get_expected_libraries(catalog) == dict.fromkeys(["starburst", "stars", "torus"], True)
    write_settings(catalog, '[fit]\nspectra = "always"')
    assert not any(get_expected_libraries(catalog).values())
    write_settings(catalog, "")
    catalog.add_photometry(survey.photometry)
    assert not any(get_expected_libraries(catalog).values())


def test_only_the_models_libraries_are_stored_and_only_once(catalog):
    write_settings(catalog, '[components.greybody]\n[models.grey]\ncomponents = ["greybody"]')
    assert catalog.run("emulators", workers=1, progress=False).n_computed == 2
    assert catalog.run("emulators", workers=1, progress=False).n_computed == 0
    assert catalog.sql("libraries").select("library", "builtin", "parameters").rows() == [
        ("greybody", True, ["temperature", "beta"])
    ]


def test_predict_accepts_the_parameters_of_the_first_release(processed):
    emulator, values = processed.emulator("stars"), {"temperature": 4000, "av": 1}
    assert (emulator.predict(values) == emulator.predict(values | {"log_dust": -3.1})).all()
