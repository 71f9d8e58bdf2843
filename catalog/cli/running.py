"""`init`, `demo`, `run`, `status`, `check` and `compact`."""

from pathlib import Path
from typing import Any

import click

from sedcat.cli.common import catalog_argument, cli, open_catalog

STEPS = ("emulators", "fits", "similarity", "network", "features")


@cli.command()
@catalog_argument
@click.option(
    "--preset",
    default="infrared",
    metavar="NAME",
    help="The models and priors to start from: infrared (the default), panchromatic or han2012.",
)
def init(catalog_directory: Path, preset: str) -> None:
    """Make a new catalogue, with a commented sedcat.toml.

    \b
      sedcat init survey
      sedcat init hlirgs --preset han2012
    """
    from sedcat.api.catalog import Catalog
    from sedcat.settings.template import describe_preset

    Catalog.init(catalog_directory, preset=preset)
    settings_path = catalog_directory / "sedcat.toml"
    click.echo(f"Created the catalogue {catalog_directory}. Its settings are in {settings_path}.")
    if preset != "infrared":
        click.echo(describe_preset(preset).replace(" CAT ", f" {catalog_directory} "))
    click.echo(f"Next: sedcat add objects {catalog_directory} FILE")


@cli.command()
@catalog_argument
@click.option(
    "--only",
    metavar="STEP",
    multiple=True,
    help=f"Run this step and what it builds on: {', '.join(STEPS)}, or a plug-in. Can be repeated.",
)
@click.option("--where", metavar="SQL", help="A trial: only objects that meet this condition.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="A trial: at most N objects.")
@click.option("--workers", type=click.IntRange(1), help="Local processes. Default: one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler's address or file.")
@click.option("--retry-failed", is_flag=True, help="Retry recorded failures.")
@click.option(
    "--watch",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Keep running, and add the spectra that arrive in this directory.",
)
@click.option("--settle", default=5.0, show_default=True, help="Seconds until a file is complete.")
@click.option("--pause", default=30.0, show_default=True, help="Idle seconds before the network.")
@click.option("--wavelength-unit", metavar="U", help="For watched files that state none.")
@click.option("--flux-unit", metavar="U", help="For watched files that state none.")
@click.option("--frame", type=click.Choice(["observed", "rest"]), help="Of watched files.")
def run(
    catalog_directory: Path,
    only: tuple[str, ...],
    where: str | None,
    limit: int | None,
    workers: int | None,
    scheduler: str | None,
    retry_failed: bool,
    watch: Path | None,
    settle: float,
    pause: float,
    **reading: Any,
) -> None:
    """Compute the missing results.

    A trial ends with an estimate of the time and disk space that the other objects need.

    \b
      sedcat run CAT
      sedcat run CAT --where "redshift < 0.1" --limit 20
      sedcat run CAT --only network --workers 4
      sedcat run CAT --watch incoming --wavelength-unit um --flux-unit Jy
    """
    catalog = open_catalog(catalog_directory)
    reading = {name: value for name, value in reading.items() if value is not None}
    if reading and not watch:
        raise click.UsageError("Units and frames describe watched files, so they need --watch.")
    if watch and (where is not None or limit is not None):
        raise click.UsageError("--where and --limit cannot be combined with --watch.")
    if retry_failed or not watch:
        summary = catalog.run(
            only,
            workers=workers,
            scheduler=scheduler,
            retry_failed=retry_failed,
            where=where,
            limit=limit,
        )
        click.echo(summary)
    if watch:
        click.echo(f"Watching {watch}. Ctrl-C stops.")
        for message in catalog.watch(
            watch,
            only,
            workers=workers,
            scheduler=scheduler,
            settle_seconds=settle,
            pause_seconds=pause,
            **reading,
        ):
            click.echo(message)
    elif not summary.ok:
        raise SystemExit(1)


@cli.command()
@catalog_argument
def status(catalog_directory: Path) -> None:
    """Show what is done, pending, skipped and failed, and why.

    \b
      sedcat status CAT
    """
    click.echo(open_catalog(catalog_directory).status())


@cli.command()
@catalog_argument
@click.option("--repair", is_flag=True, help="Recover the manifest, and drop corrupt results.")
@click.option("--drop-inputs", is_flag=True, help="Drop corrupt inputs too, to add them again.")
def check(catalog_directory: Path, repair: bool, drop_inputs: bool) -> None:
    """Verify every file against the manifest.

    \b
      sedcat check CAT --repair
    """
    report = open_catalog(catalog_directory).check(repair=repair, drop_inputs=drop_inputs)
    click.echo(report)
    if not report.ok:
        raise SystemExit(1)


@cli.command()
@catalog_argument
@click.option("--drop-superseded", is_flag=True, help="Drop results of earlier data and settings.")
@click.option("--now", is_flag=True, help="Delete replaced files at once, even under open readers.")
def compact(catalog_directory: Path, drop_superseded: bool, now: bool) -> None:
    """Merge small files, and drop superseded results if asked.

    \b
      sedcat compact CAT --drop-superseded
    """
    click.echo(open_catalog(catalog_directory).compact(drop_superseded=drop_superseded, now=now))


@cli.command()
@catalog_argument
@click.option("--workers", type=click.IntRange(1), help="Local processes. Default: one per core.")
def demo(catalog_directory: Path, workers: int | None) -> None:
    """Build, process and report on a simulated survey, in the new directory CAT.

    \b
      sedcat demo demo
    """
    from sedcat.api.catalog import Catalog

    Catalog.demo(catalog_directory, workers=workers)
