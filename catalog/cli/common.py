"""The command groups, and the argument that nearly every command takes."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sedcat import __version__

if TYPE_CHECKING:
    from sedcat.api.catalog import Catalog

catalog_argument = click.argument(
    "catalog_directory", metavar="CAT", type=click.Path(path_type=Path)
)


def open_catalog(catalog_directory: Path) -> Catalog:
    from sedcat.api.catalog import Catalog

    return Catalog(catalog_directory)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="sedcat")
def cli() -> None:
    """SED fits and spectral similarity networks for surveys of dusty galaxies.

    CAT is the catalogue's directory. Add inputs to it, run, and ask with SQL. To see it all work:

    \b
      sedcat demo demo
    """


@cli.group()
def add() -> None:
    """Add objects, spectra, photometry, a model library or a filter.

    \b
      sedcat add objects CAT objects.csv
    """


@cli.group()
def remove() -> None:
    """Remove inputs. Their results leave the views with them.

    \b
      sedcat remove objects CAT "Mrk 231"
    """
