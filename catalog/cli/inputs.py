"""`add` and `remove` for objects, spectra and photometry."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sedcat.cli.common import add, catalog_argument, open_catalog, remove
from sedcat.inputs.options import CHOICES
from sedcat.inputs.summary import format_count

Command = Callable[..., None]


def _parse_pairs(
    _: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    if malformed := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{malformed[0]!r} is not of the form {option.metavar}.")
    return {left: right for left, _, right in (value.partition("=") for value in values)}


def _combine_decorators(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply_decorators(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_decorators


def _make_choice_option(name: str, help: str) -> Callable[[Command], Command]:
    choices = click.Choice(CHOICES[name], case_sensitive=False)
    return click.option(f"--{name.replace('_', '-')}", type=choices, help=help)


table_options = _combine_decorators(
    click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_parse_pairs,
        help="The column that has a role, as in flux=S_nu or, with no header, error=3.",
    ),
    click.option("--missing", metavar="VALUE", multiple=True, help="A value that means blank."),
    _make_choice_option("decimal", "The decimal mark, if the file leaves it in doubt."),
    click.option("--encoding", default="utf-8-sig", help="Of a text file, if not UTF-8."),
    click.option("--hdu", type=int, help="Which table of a FITS, VOTable or VizieR file."),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook."),
    click.option("--where", metavar="SQL", help='Read only these rows, as in "snr > 3".'),
)
unit_options = _combine_decorators(
    click.option("--wavelength-unit", metavar="U", help="If the file states none: um, AA, GHz..."),
    click.option(
        "--flux-unit", metavar="U", help="If the file states none: mJy, 'erg/s/cm2/AA', ABmag..."
    ),
)
frame_options = _combine_decorators(
    _make_choice_option("frame", "rest: wavelengths were divided by 1 + z."),
    _make_choice_option("flux_frame", "rest: f_nu was divided by 1 + z too."),
)
_file = click.argument("file", type=click.Path(path_type=Path))
_names = click.argument("names", metavar="[OBJECT]...", nargs=-1)
_source = click.option("--source", metavar="FILE", help="Only what came from this file.")
_format = _make_choice_option("format", "Read it as this code's input. Usually recognised.")
_match_radius = click.option(
    "--match-radius",
    type=float,
    metavar="ARCSEC",
    help="Take a new name this close to a listed object to be that object.",
)
_reset_options = click.option(
    "--reset-options", is_flag=True, help="Discard the options saved for these columns."
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show how it is read, and change nothing.")


@add.command("objects")
@catalog_argument
@_file
@_match_radius
@_format
@click.option("--replace", is_flag=True, help="Let blanks, and rows under an alias, overwrite too.")
@table_options
@_reset_options
@_dry_run
def add_objects(catalog_directory: Path, file: Path, **options: Any) -> None:
    """Add or update objects: names, redshifts, positions and any further columns.

    \b
      sedcat add objects CAT objects.csv
    """
    click.echo(open_catalog(catalog_directory).add_objects(file, **options))


@add.command("spectra")
@catalog_argument
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--object", metavar="NAME", help="By default from the header, or the file's name.")
@unit_options
@frame_options
@_match_radius
@click.option("--replace", is_flag=True, help="These correct stored spectra of the same range.")
@click.option("--keep-both", is_flag=True, help="These are further observations of the same range.")
@table_options
@_dry_run
def add_spectra(catalog_directory: Path, files: tuple[Path, ...], **options: Any) -> None:
    """Add spectra from files or directories: CASSIS, IDEOS, JWST, or any table.

    \b
      sedcat add spectra CAT spectra.csv
      sedcat add spectra CAT irs/ --wavelength-unit um --flux-unit Jy
    """
    click.echo(open_catalog(catalog_directory).add_spectra(*files, **options))


@add.command("photometry")
@catalog_argument
@_file
@click.option("--object", metavar="NAME", help="For a table of one object that does not name it.")
@unit_options
@_format
@click.option(
    "--band",
    "bands",
    metavar="NAME=BAND",
    multiple=True,
    callback=_parse_pairs,
    help="What the table's NAME is: a filter, or a wavelength such as 870um.",
)
@click.option(
    "--ignore-band", "ignore_bands", metavar="NAME", multiple=True, help="Leave out; * is any text."
)
@click.option("--only-mapped", is_flag=True, help="Read only the bands named with --band.")
@click.option(
    "--error-column",
    "error_columns",
    metavar="FLUX=ERROR",
    multiple=True,
    callback=_parse_pairs,
    help="Pair a flux column with its error column, if the headings do not.",
)
@_make_choice_option("repeats", "Several values in a band: weighted mean, smallest error, or all.")
@click.option("--keep-flagged", is_flag=True, help="Keep fluxes that the archive's flags reject.")
@_make_choice_option("limits", "How the table marks upper limits, other than by < or a column.")
@click.option("--limit-sigma", type=float, metavar="N", help="Of limits that do not state it.")
@click.option("--replace", is_flag=True, help="Overwrite other files' values in the same bands.")
@frame_options
@table_options
@_reset_options
@_dry_run
def add_photometry(catalog_directory: Path, file: Path, **options: Any) -> None:
    """Add a long or wide table of fluxes, an archive's table, or another code's input.

    \b
      sedcat add photometry CAT photometry.csv
      sedcat add photometry CAT allwise.tbl
      sedcat add photometry CAT ned.txt --repeats best
      sedcat add photometry CAT paper.csv --flux-unit mJy --band F24=MIPS24
    """
    click.echo(open_catalog(catalog_directory).add_photometry(file, **options))


@remove.command("objects")
@catalog_argument
@click.argument("names", metavar="OBJECT...", nargs=-1, required=True)
def remove_objects(catalog_directory: Path, names: tuple[str, ...]) -> None:
    """Remove objects, with their spectra and photometry.

    \b
      sedcat remove objects CAT "Mrk 231"
    """
    removed = open_catalog(catalog_directory).remove_objects(*names)
    click.echo(f"Removed {format_count(removed, 'object')}, with all data.")


@remove.command("spectra")
@catalog_argument
@_names
@_source
@click.option("--segment", metavar="NAME", help="Only this segment.")
def remove_spectra(catalog_directory: Path, names: tuple[str, ...], **only: str | None) -> None:
    """Remove the spectra of objects, or those from one file.

    \b
      sedcat remove spectra CAT "Mrk 231"
    """
    removed = open_catalog(catalog_directory).remove_spectra(*names, **only)
    click.echo(f"Removed {format_count(removed, 'spectrum')}.")


@remove.command("photometry")
@catalog_argument
@_names
@_source
@click.option("--band", metavar="NAME", help="Only this band, or a wavelength such as 870um.")
def remove_photometry(catalog_directory: Path, names: tuple[str, ...], **only: str | None) -> None:
    """Remove the photometry of objects, of one band, or from one file.

    \b
      sedcat remove photometry CAT "Mrk 231" --band W4
    """
    removed = open_catalog(catalog_directory).remove_photometry(*names, **only)
    click.echo(f"Removed {format_count(removed, 'point')}.")
