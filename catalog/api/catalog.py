"""The `Catalog` facade. Methods import their implementation lazily, to keep start-up fast."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from sedcat.api.arguments import (
    Detector,
    Format,
    Names,
    PathLike,
    Reference,
    Scheduler,
    TableOptions,
    to_name_list,
    to_path,
)
from sedcat.inputs.options import ReadOptions
from sedcat.inputs.summary import ImportSummary
from sedcat.schemas.errors import SedcatError
from sedcat.settings.file import hash_settings_file, read_settings
from sedcat.store.manifest import Manifest
from sedcat.store.store import Store

if TYPE_CHECKING:
    import polars as pl
    from astropy.table import Table
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from sedcat.analysis.recovery import Recovery
    from sedcat.api.posterior import Posterior
    from sedcat.inputs.filters.editing import AddedFilter
    from sedcat.inputs.libraries.importing import LibraryImport
    from sedcat.outputs.sql.results import QueryResult
    from sedcat.processors.emulators.emulator import Emulator
    from sedcat.runner.status import Status
    from sedcat.runner.summary import RunSummary
    from sedcat.schemas.settings.root import Settings
    from sedcat.store.maintenance.check import CheckReport
    from sedcat.store.maintenance.compact import CompactReport


class Catalog:
    """A directory of inputs and results, with the same verbs as the command line.

    Add inputs, call `run`, and query with `sql`. It keeps no file open, so every call sees the
    latest commit. Each `add_*` and `remove_*` call is atomic.

    Parameters
    ----------
    path
        The directory of an existing catalogue. `Catalog.init` creates one.

    Examples
    --------
    >>> catalog = sedcat.Catalog("demo")
    >>> catalog.sql("SELECT count(*) FROM objects").item()
    6
    """

    def __init__(self, path: PathLike) -> None:
        self.path = to_path(path).absolute()
        self.store = Store(self.path)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @classmethod
    def init(cls, path: PathLike, *, preset: str = "infrared") -> Self:
        """Create an empty catalogue.

        Parameters
        ----------
        path
            The directory. A `sedcat.toml` already in it is kept.
        preset
            The models and priors to write to a new `sedcat.toml`.

        Returns
        -------
        The new catalogue.

        Examples
        --------
        >>> sedcat.Catalog.init("survey").sql("FROM objects").is_empty()
        True
        """
        from sedcat.runner.editing import create_catalog

        return cls(create_catalog(to_path(path).absolute(), preset).catalog_directory)

    @classmethod
    def demo(cls, path: PathLike, *, workers: int | None = None, progress: bool = True) -> Self:
        """Build a catalogue of simulated galaxies, process it and write its report.

        Parameters
        ----------
        path
            A new or empty directory, or an earlier demo, whose results are reused.
        workers
            The number of local processes. The default is one per core.
        progress
            Whether to print progress and a summary of the results.

        Returns
        -------
        The processed catalogue.

        Examples
        --------
        >>> catalog = sedcat.Catalog.demo("demo", workers=1, progress=False)
        """
        from sedcat.demo.building import build_demo

        build_demo(to_path(path), workers=workers, progress=progress)
        return cls(path)

    # Settings

    def get_settings(self) -> Settings:
        """Read `sedcat.toml`.

        Returns
        -------
        The immutable settings, with defaults filled in and an attribute for each section.

        Examples
        --------
        >>> catalog.get_settings().cosmology.h0
        70.0
        """
        return read_settings(self.path)

    def update_settings(
        self, changes: Mapping[str, Any] | Settings | None = None, /, **sections: Any
    ) -> Settings:
        """Change `sedcat.toml`, keeping its comments and other values, and apply it to the views.

        Invalid changes raise `SedcatError`, and leave the file as it was.

        Parameters
        ----------
        changes, **sections
            Nested dictionaries in the shape of the file. Tables are merged, but a prior is
            replaced whole. None removes a key, which restores its default.

        Returns
        -------
        The new settings.

        Examples
        --------
        >>> catalog.update_settings(fit={"n_eff": 500}).fit.n_eff
        500
        >>> settings = catalog.update_settings(derived={"l6um": {"rest_wavelength_um": 6}})
        """
        from sedcat.runner.editing import update_settings

        return update_settings(self.store, changes or {}, sections)

    def settings_changed(self) -> bool:
        """Check for edits to `sedcat.toml` that the views do not reflect yet.

        Returns
        -------
        Whether the file changed after the last `add`, `remove` or `run`.

        Examples
        --------
        >>> catalog.settings_changed()
        False
        """
        return hash_settings_file(self.path) != Manifest.read_file(self.path).settings_digest

    # Inputs

    def add_objects(
        self,
        source: Any,
        *,
        match_radius: float | None = None,
        format: str | None = None,
        reset_options: bool = False,
        replace: bool = False,
        dry_run: bool = False,
        **reading: Unpack[TableOptions],
    ) -> ImportSummary:
        """Add objects, or update existing ones. Stored columns that the table lacks are kept.

        Parameters
        ----------
        source
            A path, or a polars, pandas, Arrow or astropy table.
        match_radius
            A row within this many arcseconds of an existing object becomes its alias.
        format
            The fitting code whose input format this is, if it is not detected.
        reset_options
            Whether to discard the options saved from an earlier table with the same columns.
        replace
            Whether blank cells, and rows under an alias, also overwrite stored values.
        dry_run
            Report how the table is read, and change nothing.
        **reading
            The keys of `TableOptions`.

        Returns
        -------
        A printable summary of what was read and changed.

        Examples
        --------
        >>> table = pl.DataFrame({"object": ["Arp 220"], "redshift": [0.018]})
        >>> catalog.add_objects(table).added
        1
        """
        from sedcat.inputs.importing import import_objects

        options = ReadOptions(
            format=format, match_radius=match_radius, reset_options=reset_options, **reading
        )
        return import_objects(self.store, source, options, replace=replace, dry_run=dry_run)

    def add_spectra(
        self,
        *sources: Any,
        object: str | None = None,
        wavelength_unit: str | None = None,
        flux_unit: str | None = None,
        frame: str | None = None,
        flux_frame: str | None = None,
        match_radius: float | None = None,
        replace: bool = False,
        keep_both: bool = False,
        dry_run: bool = False,
        **reading: Unpack[TableOptions],
    ) -> ImportSummary:
        """Add spectra.

        Parameters
        ----------
        *sources
            Files, directories, or polars, pandas, Arrow or astropy tables.
        object
            The object's name. The default comes from the header or the file name.
        wavelength_unit, flux_unit
            The units, if the source states none.
        frame
            `"rest"` if wavelengths were divided by 1 + z.
        flux_frame
            `"rest"` if f_nu was divided by 1 + z too.
        match_radius
            Assigns a spectrum with an unknown name to the object within this many arcseconds of
            the position in its header.
        replace, keep_both
            How to treat a spectrum that differs from another file's over the same range: as a
            correction, or as a further observation. With neither, it is an error.
        dry_run
            Report how the sources are read, and change nothing.
        **reading
            The keys of `TableOptions`.

        Returns
        -------
        A printable summary of what was read and changed.

        Examples
        --------
        >>> table = pl.DataFrame({"wavelength_um": np.linspace(5, 35, 100), "flux_jy": 1.0})
        >>> catalog.add_spectra(table, object="Arp 220").added
        1
        """
        from sedcat.inputs.importing import import_spectra

        options = ReadOptions(
            object=object,
            wavelength_unit=wavelength_unit,
            flux_unit=flux_unit,
            frame=frame,
            flux_frame=flux_frame,
            match_radius=match_radius,
            **reading,
        )
        return import_spectra(
            self.store, sources, options, replace=replace, keep_both=keep_both, dry_run=dry_run
        )

    def add_photometry(
        self,
        source: Any,
        *,
        object: str | None = None,
        flux_unit: str | None = None,
        wavelength_unit: str | None = None,
        format: str | None = None,
        bands: Mapping[str, str] | None = None,
        error_columns: Mapping[str, str] | None = None,
        ignore_bands: Sequence[str] = (),
        only_mapped: bool = False,
        keep_flagged: bool = False,
        repeats: str | None = None,
        frame: str | None = None,
        flux_frame: str | None = None,
        reset_options: bool = False,
        limits: str | None = None,
        limit_sigma: float | None = None,
        replace: bool = False,
        dry_run: bool = False,
        **reading: Unpack[TableOptions],
    ) -> ImportSummary:
        """Add a long or wide table of fluxes, an archive's table, or another code's input.

        Parameters
        ----------
        source
            A path, or a polars, pandas, Arrow or astropy table.
        object
            The object's name, for a table of one object that does not name it.
        flux_unit, wavelength_unit
            The units, if the table states none.
        format
            The fitting code whose input format this is, if it is not detected.
        bands
            Maps the table's band names to filters, or to wavelengths such as `"870um"`.
        error_columns
            Maps flux columns to their error columns, where the headings do not pair them.
        ignore_bands
            Band names to leave out. `*` matches any text.
        only_mapped
            Whether to read only the bands named in `bands`.
        keep_flagged
            Whether to keep fluxes that the archive's quality flags reject.
        repeats
            For several measurements in one band: `"mean"`, `"best"` or `"keep"`.
        frame, flux_frame
            `"rest"` if wavelengths, and f_nu, were divided by 1 + z.
        reset_options
            Whether to discard the options saved from an earlier table with the same columns.
        limits
            How the table marks upper limits, other than by `<` or a flag column.
        limit_sigma
            The significance of upper limits that do not state it.
        replace
            Whether to overwrite values from another source. Otherwise a conflict is an error.
        dry_run
            Report how the table is read, and change nothing.
        **reading
            The keys of `TableOptions`.

        Returns
        -------
        A printable summary of what was read and changed.

        Examples
        --------
        >>> table = pl.DataFrame({"band": ["iras_60"], "flux": [104.1], "error": [5.0]})
        >>> catalog.add_photometry(table, object="Arp 220", flux_unit="Jy").added
        1
        """
        from sedcat.inputs.importing import import_photometry

        options = ReadOptions(
            object=object,
            flux_unit=flux_unit,
            wavelength_unit=wavelength_unit,
            format=format,
            bands=bands or {},
            error_columns=error_columns or {},
            ignore_bands=ignore_bands,
            only_mapped=only_mapped,
            keep_flagged=keep_flagged,
            repeats=repeats,
            frame=frame,
            flux_frame=flux_frame,
            reset_options=reset_options,
            limits=limits,
            limit_sigma=limit_sigma,
            **reading,
        )
        return import_photometry(self.store, source, options, replace=replace, dry_run=dry_run)

    def remove_objects(self, *names: Names) -> int:
        """Remove objects, with their aliases, spectra and photometry.

        Parameters
        ----------
        *names
            Object names, or iterables of them.

        Returns
        -------
        The number of objects removed.

        Examples
        --------
        >>> catalog.remove_objects("SIM-001", "SIM-002")
        2
        """
        from sedcat.inputs.removal import remove_objects
        from sedcat.runner.editing import edit_inputs

        with edit_inputs(self.store) as transaction:
            return remove_objects(transaction, names)

    def remove_spectra(
        self, *names: Names, source: str | None = None, segment: str | None = None
    ) -> int:
        """Remove the spectra that match every condition given.

        Parameters
        ----------
        *names
            Object names, or iterables of them.
        source
            The file that the spectra came from.
        segment
            The name of a segment.

        Returns
        -------
        The number of spectra removed.

        Examples
        --------
        >>> catalog.remove_spectra("SIM-001")
        1
        """
        from sedcat.inputs.removal import remove_data
        from sedcat.runner.editing import edit_inputs

        with edit_inputs(self.store) as transaction:
            return remove_data(transaction, "spectra", names, source=source, segment=segment)

    def remove_photometry(
        self, *names: Names, source: str | None = None, band: str | None = None
    ) -> int:
        """Remove the photometric points that match every condition given.

        Parameters
        ----------
        *names
            Object names, or iterables of them.
        source
            The file that the points came from.
        band
            A band name, or a wavelength such as `"870um"`.

        Returns
        -------
        The number of points removed.

        Examples
        --------
        >>> catalog.remove_photometry("SIM-001", band="wise_w4")
        1
        """
        from sedcat.inputs.removal import remove_data
        from sedcat.runner.editing import edit_inputs

        with edit_inputs(self.store) as transaction:
            return remove_data(transaction, "photometry", names, source=source, band=band)

    # Filters

    def add_filter(
        self,
        name: str,
        source: Any,
        *,
        detector: Detector,
        wavelength_unit: str | None = None,
        reference: Reference | None = None,
        nominal_um: float | None = None,
        vega_jy: float | None = None,
        encoding: str = "utf-8-sig",
        decimal: str | None = None,
    ) -> AddedFilter:
        """Add a filter curve.

        Parameters
        ----------
        name
            The band's name. A built-in name replaces that band's curve and keeps its conventions.
        source
            A path or a table, with columns of wavelength and response.
        detector
            Whether the response is per photon or per unit energy.
        wavelength_unit
            The unit, if the source states none.
        reference, nominal_um
            Quoted fluxes are exact at `nominal_um` for the `reference` spectrum, by default a
            flat f_nu.
        vega_jy
            The zero point of Vega magnitudes. The default is computed from Vega's spectrum.
        encoding, decimal
            As in `TableOptions`.

        Returns
        -------
        A printable summary of the band.

        Examples
        --------
        >>> curve = pl.DataFrame({"wavelength_um": [840, 870, 900], "response": [0, 1, 0]})
        >>> summary = catalog.add_filter("my_870", curve, detector="energy")
        """
        from sedcat.inputs.filters.editing import add_filter

        options = ReadOptions(wavelength_unit=wavelength_unit, encoding=encoding, decimal=decimal)
        convention = {"reference": reference, "nominal_um": nominal_um, "vega_jy": vega_jy}
        return add_filter(self.store, name, source, options, detector, **convention)

    def remove_filter(self, name: str) -> None:
        """Remove an added filter, unless photometry would be left without a band.

        Parameters
        ----------
        name
            The name given to `add_filter`.

        Examples
        --------
        >>> curve = pl.DataFrame({"wavelength_um": [840, 870, 900], "response": [0, 1, 0]})
        >>> summary = catalog.add_filter("my_870", curve, detector="energy")
        >>> catalog.remove_filter("my_870")
        """
        from sedcat.inputs.filters.editing import remove_filter

        remove_filter(self.store, name)

    def bands(self, *, search: str = "") -> pl.DataFrame:
        """List the built-in bands and the added filters.

        Parameters
        ----------
        search
            Part of a name, or an alternative spelling.

        Returns
        -------
        One row per band. `from_um` and `to_um` enclose 90% of its weight.

        Examples
        --------
        >>> catalog.bands(search="wise")["band"].to_list()
        ['wise_w1', 'wise_w2', 'wise_w3', 'wise_w4']
        """
        from sedcat.inputs.filters.listing import build_band_table

        with self.store.open_snapshot() as snapshot:
            return build_band_table(snapshot.fetch_arrow("FROM stored.filters").to_pylist(), search)

    @staticmethod
    def builtin_bands(*, search: str = "") -> pl.DataFrame:
        """List the built-in bands, without a catalogue.

        Parameters
        ----------
        search
            Part of a name, or an alternative spelling.

        Returns
        -------
        The same columns as `bands`.

        Examples
        --------
        >>> len(sedcat.Catalog.builtin_bands(search="iras"))
        4
        """
        from sedcat.inputs.filters.listing import build_band_table

        return build_band_table([], search)

    # Libraries

    def add_library(
        self,
        name: str,
        path: Any,
        *,
        format: PathLike | None = None,
        pattern: str | None = None,
        wavelength_column: int | str | None = None,
        flux_column: int | str | None = None,
        wavelength_unit: str | None = None,
        flux_unit: str | None = None,
        skip_lines: int | None = None,
        distance_mpc: float | None = None,
        absolute: bool | None = None,
        citation: str | None = None,
        description: str | None = None,
        templates: bool | None = None,
        properties: Sequence[str] | None = None,
        scaling_properties: Sequence[str] | None = None,
        parameters: Mapping[str, tuple[float, float]] | None = None,
        wavelength_um: ArrayLike | None = None,
        n_seds: int | None = None,
    ) -> LibraryImport:
        """Import a library of model SEDs.

        Parameters
        ----------
        name
            The name that components refer to. An existing library of this name is replaced.
        path
            A Parquet or HDF5 file, or a directory or archive of text files. Or a table in memory,
            with the columns of a Parquet library. Or a function `f(wavelength_um, **parameters)`
            that returns one SED per unit frequency, which is sampled into a library.
        format
            A preset's name, or a TOML layout file. Presets are detected without it. The
            remaining parameters override its keys.
        pattern
            The file names, with `{parameter}` for each number and `*` for any text.
        wavelength_column, flux_column
            A column number, or an HDF5 data set.
        wavelength_unit, flux_unit
            The units. The flux may be `f_nu`, `f_lambda` or `nu_f_nu` if its scale is arbitrary.
        skip_lines
            The number of header lines, if the header starts with numbers.
        distance_mpc
            The distance at which the fluxes are given.
        absolute
            Whether the SEDs have their own luminosities. Otherwise fits scale them.
        citation, description
            What to cite for the library, and what it models.
        templates
            Whether the SEDs are unrelated templates, of which a fit chooses one.
        properties, scaling_properties
            The columns that are physical properties, which fits report. The scaling ones are
            proportional to the SED's luminosity, as a mass is.
        parameters, wavelength_um, n_seds
            For a function: the range of each parameter, the rest wavelengths (by default 0.5 to
            2000 um), and the number of samples (by default 512 per parameter).

        Returns
        -------
        A printable summary of the library.

        Examples
        --------
        >>> table = pl.DataFrame({"wavelength_um": [[1.0, 30, 1000]], "f_nu": [[1.0, 50, 0.1]]})
        >>> summary = catalog.add_library("mine", table)
        """
        from sedcat.inputs.libraries.importing import add_library

        options: dict[str, Any] = {
            "pattern": pattern,
            "wavelength_column": wavelength_column,
            "flux_column": flux_column,
            "wavelength_unit": wavelength_unit,
            "flux_unit": flux_unit,
            "skip_lines": skip_lines,
            "distance_mpc": distance_mpc,
            "absolute": absolute,
            "citation": citation,
            "description": description,
            "templates": templates,
            "properties": properties,
            "scaling_properties": scaling_properties,
            "parameters": parameters,
            "wavelength_um": wavelength_um,
            "n_seds": n_seds,
        }
        given = {key: value for key, value in options.items() if value is not None}
        layout = os.fspath(format) if format else None
        return add_library(self.store, name, path, layout, given)

    def remove_library(self, name: str) -> None:
        """Remove an imported library. Its emulator and fits leave the views.

        Parameters
        ----------
        name
            The name given to `add_library`.

        Examples
        --------
        >>> table = pl.DataFrame({"wavelength_um": [[1.0, 30, 1000]], "f_nu": [[1.0, 50, 0.1]]})
        >>> summary = catalog.add_library("mine", table)
        >>> catalog.remove_library("mine")
        """
        from sedcat.inputs.libraries.importing import remove_library

        remove_library(self.store, name)

    def emulator(self, library: str) -> Emulator:
        """Load a library's trained emulator.

        Parameters
        ----------
        library
            The library's name.

        Returns
        -------
        The emulator, whose `predict` method gives SEDs at any parameter values.

        Examples
        --------
        >>> emulator = catalog.emulator("torus")
        >>> names = [parameter.name for parameter in emulator.parameters]
        """
        from sedcat.inputs.libraries.trained import fetch_emulator_rows
        from sedcat.processors.emulators.emulator import Emulator

        with self.store.open_snapshot() as snapshot:
            return Emulator.from_rows(fetch_emulator_rows(snapshot, library))

    # Processing

    def run(
        self,
        only: Names = (),
        *,
        workers: int | None = None,
        scheduler: Scheduler | None = None,
        retry_failed: bool = False,
        where: str | None = None,
        limit: int | None = None,
        progress: bool = True,
    ) -> RunSummary:
        """Compute the missing results. A job that raises becomes a row in `failures`.

        Parameters
        ----------
        only
            The steps to run, with their upstream steps: emulators, fits, similarity, network or
            features. The default is all.
        workers
            The number of local processes. The default is one per core.
        scheduler
            A Dask scheduler's address, file or `Client`, to use instead of local processes.
        retry_failed
            Whether to retry recorded failures.
        where
            An SQL condition on the columns of `objects`. Only those objects are processed.
        limit
            Process at most this many objects that have pending results, in order of name. With
            this or `where`, the summary estimates the time and disk space of the rest.
        progress
            Whether to show progress.

        Returns
        -------
        A printable summary, whose `ok` is false if any failure remains.

        Examples
        --------
        >>> catalog.run(workers=1, progress=False).ok
        True
        """
        from sedcat.runner.runner import Runner

        runner = Runner(self.store, workers=workers, scheduler=scheduler, progress=progress)
        with self.store.acquire_run_lock(), runner:
            return runner.run(
                to_name_list(only), retry_failed=retry_failed, where=where, limit=limit
            )

    def watch(
        self,
        folder: PathLike,
        only: Names = (),
        *,
        workers: int | None = None,
        scheduler: Scheduler | None = None,
        settle_seconds: float = 5.0,
        pause_seconds: float = 30.0,
        **reading: Any,
    ) -> Iterator[str]:
        """Add and process spectra as they appear in a directory.

        Parameters
        ----------
        folder
            The directory to watch.
        only, workers, scheduler
            As in `run`.
        settle_seconds
            A file is read once it has been unchanged for this long.
        pause_seconds
            The network is rebuilt once no file has changed for this long.
        **reading
            Options of `add_spectra`.

        Returns
        -------
        An endless iterator that does the work, and yields a message for each step.

        Examples
        --------
        >>> Path("incoming").mkdir()
        >>> for message in catalog.watch("incoming", workers=1):
        ...     print(message)
        ...     break
        Nothing to compute...
        """
        from sedcat.runner.runner import Runner
        from sedcat.runner.watch import DirectoryPoller, watch_directory

        poller = DirectoryPoller(to_path(folder), settle_seconds)
        add_files = partial(self.add_spectra, **reading)
        steps = to_name_list(only)
        runner = Runner(self.store, workers=workers, scheduler=scheduler)
        with self.store.acquire_run_lock(), runner:
            yield from watch_directory(
                self.path, runner, poller, add_files, only=steps, pause_seconds=pause_seconds
            )

    def status(self) -> Status:
        """Count the done, pending, skipped and failed results under the current `sedcat.toml`.

        Returns
        -------
        A printable summary, with the counts in `processors` and their total in `n_pending`.

        Examples
        --------
        >>> catalog.status().n_pending
        0
        """
        from sedcat.runner.status import read_status

        with self.store.open_snapshot() as snapshot:
            return read_status(snapshot, read_settings(self.path))

    # Analysis

    def get_posterior(self, name: str, *, model: str | None = None) -> Posterior:
        """Load an object's stored fits.

        Parameters
        ----------
        name
            The object's name or alias.
        model
            One model. The default averages over all of them, by their evidence.

        Returns
        -------
        The same type that `sedcat.fit` returns.

        Examples
        --------
        >>> posterior = catalog.get_posterior("SIM-001")
        >>> posterior.predict_flux("870um").shape[1]
        1
        """
        from sedcat.analysis.object_fits import load_stored_fits
        from sedcat.api.posterior import Posterior

        posterior = Posterior(load_stored_fits(self.store, name, require_all=model is None))
        return posterior if model is None else posterior.select_model(model)

    def recover(
        self,
        *,
        n_objects: int = 100,
        models: Names = (),
        from_prior: bool = False,
        workers: int | None = None,
        scheduler: Scheduler | None = None,
        progress: bool = True,
    ) -> Recovery:
        """Simulate objects with the catalogue's bands and errors, and fit them with every model.

        Missing emulators are trained. Nothing else is stored.

        Parameters
        ----------
        n_objects
            The number of objects to simulate from each model.
        models
            The models to simulate from. The default is all.
        from_prior
            Whether to draw luminosities from the prior, instead of matching the real objects.
        workers, scheduler, progress
            As in `run`.

        Returns
        -------
        A printable summary of bias, interval coverage and model selection.

        Examples
        --------
        >>> recovery = catalog.recover(n_objects=2, models="SB", workers=1, progress=False)
        """
        from sedcat.analysis.recovery import recover
        from sedcat.runner.runner import Runner

        if n_objects < 2:
            raise SedcatError(f"n_objects must be at least 2, got {n_objects}.")
        with Runner(self.store, workers=workers, scheduler=scheduler, progress=progress) as runner:
            with self.store.acquire_run_lock():
                runner.run(["emulators"])
            with self.store.open_snapshot() as snapshot:
                return recover(
                    snapshot,
                    runner,
                    n_objects=n_objects,
                    true_models=to_name_list(models),
                    from_prior=from_prior,
                    progress=progress,
                )

    def match(self, *sources: Any, redshift: float, n: int = 10, **reading: Any) -> pl.DataFrame:
        """Find the closest matches to a spectrum, without adding it to the catalogue.

        Parameters
        ----------
        *sources
            Paths or tables, which are segments of one object's spectrum.
        redshift
            The object's redshift.
        n
            The number of matches.
        **reading
            Options of `add_spectra`.

        Returns
        -------
        The columns of the view `matches`, with the new spectrum as A.

        Examples
        --------
        >>> spectrum = catalog.sql("FROM spectra WHERE object = 'SIM-001'")
        >>> table = spectrum.select("wavelength_um", "flux_jy", "error_jy")
        >>> len(catalog.match(table, redshift=0.05, n=3))
        3
        """
        from sedcat.analysis.matching import find_closest_matches, read_segments

        segments = read_segments(sources, redshift, reading)
        with self.store.open_snapshot() as snapshot:
            return find_closest_matches(snapshot, segments, redshift, n)

    def pair_curves(self, object_a: str, object_b: str) -> pl.DataFrame:
        """Fit two objects as one intrinsic spectrum behind different dust columns.

        Parameters
        ----------
        object_a, object_b
            The objects' names.

        Returns
        -------
        One row per bin. For `a` and `b`: the binned `flux_*_jy` and `error_*_jy`, the fit
        `model_*_jy`, and `intrinsic_*_jy`, the fit without the excess dust of either object.

        Examples
        --------
        >>> "model_a_jy" in catalog.pair_curves("SIM-001", "SIM-002").columns
        True
        """
        from sedcat.analysis.matching import load_pair_curves

        with self.store.open_snapshot() as snapshot:
            return load_pair_curves(snapshot, object_a, object_b)

    # Queries

    def sql(self, query: str, /, **parameters: Any) -> pl.DataFrame:
        """Run a query.

        Parameters
        ----------
        query
            SQL, or the name of a saved query or a view.
        **parameters
            Values bound to `$name` in the query.

        Returns
        -------
        The result.

        Examples
        --------
        >>> catalog.sql("SELECT object FROM overview WHERE object = $name", name="SIM-001").item()
        'SIM-001'
        """
        from sedcat.outputs.sql.frames import to_polars

        with self._run_query(query, parameters) as result:
            return to_polars(result)

    def table(self, query: str, /, **parameters: Any) -> Table:
        """Run a query, and attach units and descriptions to its columns.

        Parameters
        ----------
        query, **parameters
            As in `sql`.

        Returns
        -------
        An astropy table, in which NULL is masked.

        Examples
        --------
        >>> catalog.table("photometry")["flux_jy"].unit
        Unit("Jy")
        """
        from sedcat.outputs.export.dataset import build_provenance, to_astropy
        from sedcat.outputs.sql.columns import describe_columns
        from sedcat.outputs.sql.frames import to_polars

        with self._run_query(query, parameters) as result:
            return to_astropy(to_polars(result), describe_columns(result), build_provenance(result))

    def show(
        self, query: str, *, parameters: Mapping[str, Any] | None = None, format: Format = "table"
    ) -> None:
        """Stream a query's result to standard output.

        Parameters
        ----------
        query, parameters
            As in `sql`.
        format
            The output format.

        Examples
        --------
        >>> catalog.show("SELECT count(*) AS n FROM objects", format="csv")
        n
        6
        """
        from sedcat.outputs.sql.display import print_result

        with self._run_query(query, parameters or {}) as result:
            print_result(result, format)

    def prompt(self, *, format: Format = "table") -> None:
        """Read SQL statements from standard input, and print their results.

        Parameters
        ----------
        format
            The output format.

        Examples
        --------
        >>> catalog.prompt(format="csv")  # with "SELECT 1 AS n;" on standard input
        n
        1
        """
        from sedcat.outputs.sql.prompt import run_prompt

        run_prompt(self.store, format)

    def describe(
        self, query: str | None = None, *, parameters: Mapping[str, Any] | None = None
    ) -> None:
        """Print the columns of a view or query, with their units and descriptions.

        Parameters
        ----------
        query, parameters
            As in `sql`. Without a query, the views are listed.

        Examples
        --------
        >>> catalog.describe("evidences")
        evidences...ln_z...
        """
        from sedcat.outputs.sql.reference import print_description
        from sedcat.outputs.sql.results import translate_sql_errors

        with self.store.open_snapshot() as snapshot, translate_sql_errors():
            print_description(snapshot, self.path, query, parameters or {})

    def queries(self) -> dict[str, str]:
        """List the saved queries.

        Returns
        -------
        Each query's usage line, mapped to its description.

        Examples
        --------
        >>> any(usage.startswith("best_models") for usage in catalog.queries())
        True
        """
        from sedcat.outputs.sql.saved import load_saved_queries

        return {query.usage: query.summary for query in load_saved_queries(self.path)}

    # Outputs

    def export(
        self,
        query: str,
        file: PathLike,
        *,
        parameters: Mapping[str, Any] | None = None,
        title: str = "",
        authors: str = "",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write a query's result to a file.

        Parameters
        ----------
        query, parameters
            As in `sql`.
        file
            The output path. Its extension selects the format.
        title, authors
            The heading of the journal formats.
        overwrite
            Whether to replace an existing file.

        Returns
        -------
        The files written.

        Examples
        --------
        >>> [path.name for path in catalog.export("best_models", "table1.fits")]
        ['table1.fits']
        """
        from sedcat.outputs.export.formats import export, get_output_paths

        paths = get_output_paths(to_path(file))
        with self._run_query(query, parameters or {}) as result:
            export(result, paths, overwrite=overwrite, title=title, authors=authors)
        return paths

    def plot(
        self,
        kind: str,
        /,
        *arguments: str,
        file: PathLike | None = None,
        overwrite: bool = False,
        dpi: float | None = None,
        **options: Any,
    ) -> Figure:
        """Draw a figure.

        Parameters
        ----------
        kind, *arguments, **options
            The kind of figure, with the arguments and options of `sedcat plot`.
        file
            A PDF, PNG or SVG path to save it to.
        overwrite
            Whether to replace an existing file.
        dpi
            The resolution of a PNG.

        Returns
        -------
        A matplotlib figure.

        Examples
        --------
        >>> figure = catalog.plot("sed", "SIM-001", file="sed.pdf")
        """
        from sedcat.api.display import publish_figure
        from sedcat.outputs.plots.drawing import draw_figure
        from sedcat.outputs.sql.results import translate_sql_errors

        with self.store.open_snapshot() as snapshot, translate_sql_errors():
            figure = draw_figure(snapshot, kind, arguments, options)
        return publish_figure(figure, file, overwrite, dpi)

    def report(
        self, folder: PathLike | None = None, *, title: str | None = None, overwrite: bool = False
    ) -> Path:
        """Write or update the HTML report.

        Parameters
        ----------
        folder
            The output directory. The default is `report` in the catalogue.
        title
            The page's heading. The default is the catalogue's name.
        overwrite
            Whether to replace an `index.html` that is not a report.

        Returns
        -------
        The path of `index.html`.

        Examples
        --------
        >>> catalog.report().name
        'index.html'
        """
        from sedcat.outputs.report.writing import write_report

        with self.store.open_snapshot() as snapshot:
            return write_report(
                snapshot,
                self.path / "report" if folder is None else to_path(folder),
                title=title or self.path.resolve().name,
                settings_changed=self.settings_changed(),
                overwrite=overwrite,
            )

    def cite(self) -> str:
        """Collect the references, priors, settings and versions behind the current results.

        Returns
        -------
        Text for a paper's methods section.

        Examples
        --------
        >>> "sedcat" in catalog.cite()
        True
        """
        from sedcat.outputs.export.citations import cite

        with self.store.open_snapshot() as snapshot:
            return cite(snapshot)

    # Maintenance

    def check(self, *, repair: bool = False, drop_inputs: bool = False) -> CheckReport:
        """Verify every file against the manifest.

        Parameters
        ----------
        repair
            Whether to recover a corrupt manifest, and drop corrupt results for `run` to recompute.
        drop_inputs
            Whether to drop corrupt inputs too, which must then be added again.

        Returns
        -------
        A printable report, whose `ok` is false if a corrupt file remains.

        Examples
        --------
        >>> catalog.check().ok
        True
        """
        from sedcat.runner.expected_keys import apply_settings_file
        from sedcat.store.maintenance.check import check_catalog

        return check_catalog(
            self.store, read_settings, apply_settings_file, repair=repair, drop_inputs=drop_inputs
        )

    def compact(self, *, drop_superseded: bool = False, now: bool = False) -> CompactReport:
        """Merge small files, and delete replaced ones.

        Parameters
        ----------
        drop_superseded
            Whether to drop the results of earlier inputs and settings.
        now
            Whether to delete replaced files at once, which breaks any query that is reading them.

        Returns
        -------
        A printable report of the file counts and sizes.

        Examples
        --------
        >>> catalog.compact(drop_superseded=True).rows_dropped
        0
        """
        from sedcat.store.maintenance.compact import compact_catalog

        return compact_catalog(self.store, drop_superseded=drop_superseded, now=now)

    @contextmanager
    def _run_query(self, query: str, parameters: Mapping[str, Any]) -> Iterator[QueryResult]:
        from sedcat.outputs.sql.reference import execute_text
        from sedcat.outputs.sql.results import translate_sql_errors

        with self.store.open_snapshot() as snapshot, translate_sql_errors():
            yield execute_text(snapshot, self.path, query, parameters)
