"""`sedcat bands`, `sedcat add filter` and `sedcat remove filter`."""

import sys
from pathlib import Path
from typing import Any

import click

from sedcat.cli.common import add, catalog_argument, cli, open_catalog, remove


@cli.command()
@click.argument(
    "catalog_directory", metavar="[CAT]", type=click.Path(path_type=Path), required=False
)
@click.option("--search", metavar="TEXT", default="", help="Part of a name, or another spelling.")
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table")
def bands(catalog_directory: Path | None, search: str, style: str) -> None:
    """List the built-in bands, and the filters added to CAT.

    \b
      sedcat bands --search herschel
    """
    from sedcat.api.catalog import Catalog
    from sedcat.outputs.sql.display import WRITERS

    table = (open_catalog(catalog_directory).bands if catalog_directory else Catalog.builtin_bands)(
        search=search
    )
    WRITERS[style](table.columns, table.iter_rows(), sys.stdout)


@add.command("filter")
@catalog_argument
@click.argument("name")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--detector",
    type=click.Choice(["photon", "energy"]),
    required=True,
    help="Whether the response is per photon (a transmission or quantum efficiency) or per unit "
    "energy (usual for bolometers).",
)
@click.option("--wavelength-unit", metavar="U", help="Such as um, Angstrom or GHz.")
@click.option(
    "--reference",
    type=click.Choice(["flat-fnu", "flat-nufnu", "nu-2", "rayleigh-jeans", "blackbody-10000"]),
    help="The spectrum for which the quoted fluxes need no colour correction. By default "
    "flat-fnu, as for AB magnitudes.",
)
@click.option("--nominal-um", type=float, help="The wavelength at which the fluxes are quoted.")
@click.option("--vega-jy", type=float, help="Zero point, if not to be computed from Vega.")
@click.option("--encoding", default="utf-8-sig", help="Of a text file that is not UTF-8.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt.")
def add_filter(catalog_directory: Path, name: str, file: Path, **options: Any) -> None:
    """Add a filter curve, for photometry to use as the band NAME.

    FILE has two columns: wavelength and response.

    \b
      sedcat add filter CAT laboca_870 laboca.txt --wavelength-unit GHz --detector energy
    """
    click.echo(open_catalog(catalog_directory).add_filter(name, file, **options))


@remove.command("filter")
@catalog_argument
@click.argument("name")
def remove_filter(catalog_directory: Path, name: str) -> None:
    """Remove a filter that was added.

    \b
      sedcat remove filter CAT laboca_870
    """
    open_catalog(catalog_directory).remove_filter(name)
    click.echo(f"Removed filter {name}.")
