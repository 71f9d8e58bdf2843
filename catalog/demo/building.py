"""Build the demo catalogue: simulate a survey, process it and write its report."""

from pathlib import Path

from sedcat.demo.directory import mark_demo_directory
from sedcat.demo.survey import simulate_survey
from sedcat.demo.tour import format_introduction, format_results
from sedcat.inputs.importing import import_objects, import_photometry, import_spectra
from sedcat.inputs.options import ReadOptions
from sedcat.outputs.report.writing import write_report
from sedcat.runner.editing import create_catalog
from sedcat.runner.runner import Runner
from sedcat.schemas.errors import SedcatError
from sedcat.store.manifest import MANIFEST_FILE
from sedcat.store.store import Store


def build_demo(directory: Path, *, workers: int | None, progress: bool) -> None:
    """`directory` is new, empty, or holds an earlier demo, whose results are reused."""
    mark_demo_directory(directory)
    path = directory.absolute()
    store = Store(path) if (path / MANIFEST_FILE).exists() else create_catalog(path)
    survey = simulate_survey()
    if progress:
        print(format_introduction(survey), flush=True)
    import_objects(store, survey.objects, ReadOptions())
    import_spectra(store, [survey.spectra], ReadOptions(), replace=True)
    import_photometry(store, survey.photometry, ReadOptions(), replace=True)
    with store.acquire_run_lock(), Runner(store, workers=workers, progress=progress) as runner:
        summary = runner.run()
    if not summary.ok:
        raise SedcatError(f"The demo's run had failures.\n{summary}")
    with store.open_snapshot() as snapshot:
        title = path.resolve().name
        report = write_report(
            snapshot, path / "report", title=title, settings_changed=False, overwrite=False
        )
        if progress:
            print(summary, format_results(snapshot, directory, report), sep="\n\n")
