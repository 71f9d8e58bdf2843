"""`sedcat sql`, and the commands that list views and saved queries."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sedcat.cli.common import catalog_argument, cli, open_catalog
from sedcat.outputs.sql.saved import parse_assignments

if TYPE_CHECKING:
    from sedcat.api.arguments import Format
    from sedcat.api.catalog import Catalog

parameters_argument = click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)


def open_for_reading(catalog_directory: Path) -> Catalog:
    catalog = open_catalog(catalog_directory)
    if catalog.settings_changed():
        click.echo(
            "Note: sedcat.toml has changed. These results use the earlier settings; "
            "`sedcat run` will apply the new ones.",
            err=True,
        )
    return catalog


@cli.command()
@catalog_argument
@click.argument("query", metavar="[SQL|QUERY-NAME]", required=False)
@parameters_argument
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table")
def sql(catalog_directory: Path, query: str | None, words: tuple[str, ...], style: Format) -> None:
    """Run SQL or a saved query. With neither, open a prompt.

    \b
      sedcat sql CAT "SELECT object, degree FROM nodes ORDER BY degree DESC LIMIT 5"
      sedcat sql CAT closest_matches object="Mrk 231" n=5
    """
    catalog = open_for_reading(catalog_directory)
    if query is None:
        catalog.prompt(format=style)
    else:
        catalog.show(query, parameters=parse_assignments(words), format=style)


@cli.command()
@catalog_argument
def queries(catalog_directory: Path) -> None:
    """List the ready-made queries, and your own in CAT/queries.

    \b
      sedcat queries CAT
    """
    for usage, summary in open_catalog(catalog_directory).queries().items():
        click.echo(f"{click.style(usage, bold=True)}\n    {summary}")


@cli.command()
@catalog_argument
@click.argument("query", metavar="[VIEW|QUERY-NAME|SQL]", required=False)
@parameters_argument
def describe(catalog_directory: Path, query: str | None, words: tuple[str, ...]) -> None:
    """List the views, or explain the columns of a view or a query.

    \b
      sedcat describe CAT evidences
    """
    open_catalog(catalog_directory).describe(query, parameters=parse_assignments(words))
