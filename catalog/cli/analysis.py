"""`sedcat match` and `sedcat recover`: analyses that store no result."""

import sys
from pathlib import Path
from typing import Any

import click

from sedcat.cli.common import catalog_argument, cli, open_catalog
from sedcat.cli.inputs import frame_options, table_options, unit_options
from sedcat.cli.sql import open_for_reading


@cli.command()
@catalog_argument
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--redshift", type=float, required=True, metavar="Z", help="Of the spectrum.")
@click.option("-n", type=int, default=10, show_default=True, help="How many matches to list.")
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table")
@unit_options
@frame_options
@table_options
def match(catalog_directory: Path, files: tuple[Path, ...], style: str, **options: Any) -> None:
    """List the catalogue's closest matches to a spectrum, without adding it.

    A negative log10_r means alike. Several files are segments of one object's spectrum.

    \b
      sedcat match CAT spectrum.fits --redshift 0.042
    """
    from sedcat.outputs.sql.display import WRITERS

    matches = open_for_reading(catalog_directory).match(*files, **options)
    WRITERS[style](matches.columns, matches.iter_rows(), sys.stdout)


@cli.command()
@catalog_argument
@click.option(
    "--objects",
    "n_objects",
    type=click.IntRange(2),
    default=100,
    show_default=True,
    help="How many to simulate from each model.",
)
@click.option(
    "--model", "models", multiple=True, help="Simulate from this model only. Can be repeated."
)
@click.option(
    "--from-prior",
    is_flag=True,
    help="Draw luminosities from the prior, and not near those of the real objects.",
)
@click.option("--workers", type=click.IntRange(1), help="Local processes. Default: one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler's address or file.")
def recover(catalog_directory: Path, **options: Any) -> None:
    """Fit simulated objects that have the catalogue's own bands and errors.

    Reports each parameter's bias and interval coverage, and how often the true model wins.

    \b
      sedcat recover CAT --objects 50
    """
    click.echo(open_catalog(catalog_directory).recover(**options))
