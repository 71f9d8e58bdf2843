"""`sedcat plot`: a command for each kind of figure."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sedcat.cli.common import catalog_argument, cli
from sedcat.cli.outputs import overwrite_option
from sedcat.cli.sql import open_for_reading
from sedcat.outputs.sql.saved import parse_assignments


@cli.group(subcommand_metavar="KIND [ARGS]...")
@catalog_argument
def plot(catalog_directory: Path) -> None:
    """Draw a figure for a journal, as PDF, PNG or SVG.

    \b
      sedcat plot CAT sed "Mrk 231" -o sed.pdf
      sedcat plot CAT scatter --help
    """


def _add_plot_command(
    name: str, summary: str, example: str, names: str, *options: Callable[..., Any]
) -> None:
    """Add a command whose arguments and options go straight to `Catalog.plot`."""

    @click.pass_context
    def draw_figure(context: click.Context, /, output: Path | None, **given: Any) -> None:
        assert context.parent is not None
        arguments = [given.pop(argument) for argument in names.split()]
        file = output or Path(re.sub(r"[^\w.+-]+", "_", "-".join([name, *arguments])) + ".pdf")
        catalog = open_for_reading(context.parent.params["catalog_directory"])
        chosen = {key: value for key, value in given.items() if value is not None}
        catalog.plot(name, *arguments, file=file, **chosen)
        click.echo(f"Wrote {file}")

    decorators: list[Callable[..., Any]] = [
        plot.command(name, help=f"{summary}\n\n\b\n  sedcat plot CAT {name} {example}".rstrip()),
        *map(click.argument, names.split()),
        *options,
        click.option(
            "-o",
            "--output",
            type=click.Path(path_type=Path),
            help="A .pdf, .png or .svg file. By default, a PDF named after the figure.",
        ),
        click.option("--dpi", type=click.FloatRange(20, 1200), help="Of a PNG; 300 by default."),
        overwrite_option,
    ]
    command: Any = draw_figure
    for decorator in reversed(decorators):
        command = decorator(command)


_MODEL = click.option("--model", help="A model other than each object's best.")
_COLOR = click.option("--color", help="A column, or a fitted parameter, to colour the points by.")
_PARAMETERS = click.option(
    "-p", "--parameter", "parameters", multiple=True, help="One to show; repeat for more."
)

_XLIM = click.option("--xlim", type=(float, float), metavar="LOW HIGH", help="Horizontal range.")
_YLIM = click.option("--ylim", type=(float, float), metavar="LOW HIGH", help="Vertical range.")
_QUERY = (
    click.option("--query", help="SQL or a saved query to take the rows from, not `overview`."),
    click.argument(
        "parameters",
        metavar="[NAME=VALUE]...",
        nargs=-1,
        callback=lambda _, __, words: parse_assignments(words),
    ),
)

_add_plot_command(
    "sed",
    "An object's SED, model and residuals.",
    '"Mrk 231" --rest-frame --luminosity --xlim 1 1000',
    "object",
    _MODEL,
    click.option("--rest-frame", is_flag=True, help="Show rest-frame wavelengths."),
    click.option("--luminosity", is_flag=True, help="Show nu L_nu instead of flux density."),
    _XLIM,
    _YLIM,
)
_add_plot_command("sfh", "A star formation history.", "NGC3627", "object", _MODEL, _XLIM, _YLIM)
_add_plot_command("redshift", "The posterior of a free redshift.", "HFLS3", "object", _MODEL, _XLIM)
_add_plot_command(
    "corner",
    "A fit's posterior, pair by pair.",
    '"Mrk 231" -p log_lir -p agn_fraction',
    "object",
    _MODEL,
    _PARAMETERS,
)
_add_plot_command(
    "marginals", "A fit's posterior, one by one.", '"Mrk 231"', "object", _MODEL, _PARAMETERS
)
_add_plot_command(
    "scatter",
    "Any two columns or fitted parameters, with error bars.",
    "log_lir agn_fraction --color community",
    "x y",
    _COLOR,
    _MODEL,
    *_QUERY,
    click.option("--log-x", is_flag=True, help="Make the horizontal axis logarithmic."),
    click.option("--log-y", is_flag=True, help="Make the vertical axis logarithmic."),
    click.option(
        "--one-to-one/--no-one-to-one",
        default=None,
        help="Draw y = x. By default, if both axes are the same kind of quantity.",
    ),
    _XLIM,
    _YLIM,
)
_add_plot_command(
    "mass-sfr",
    "Star formation rate against stellar mass.",
    "--color agn_verdict",
    "",
    _COLOR,
    *_QUERY,
    _XLIM,
    _YLIM,
)
_add_plot_command(
    "pair", "Two spectra and their dust solution.", '"Mrk 273" "Arp 220"', "object_a object_b"
)
_add_plot_command(
    "network",
    "The network, coloured by any column.",
    "--color silicate_strength",
    "",
    _COLOR,
    click.option("--labels/--no-labels", default=True, help="Name the archetypes."),
)
_add_plot_command("communities", "The median spectrum of each community.", "", "")
_add_plot_command("similarities", "The distribution of log10 R.", "", "")
_add_plot_command("degrees", "The distribution of degree, beside Poisson's.", "", "")
_add_plot_command("knn", "The mean degree of neighbours, against degree.", "", "")
_add_plot_command("eigenvectors", "An emulator's principal components.", "torus", "library")
_add_plot_command(
    "coefficients", "An emulator's predicted and true coefficients.", "torus", "library"
)
_add_plot_command("reconstructions", "An emulator's typical and worst SEDs.", "torus", "library")
