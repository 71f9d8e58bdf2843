"""`sedcat export`, `report` and `cite`."""

from pathlib import Path

import click

from sedcat.cli.common import catalog_argument, cli
from sedcat.cli.sql import open_for_reading, parameters_argument
from sedcat.outputs.sql.saved import parse_assignments

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an existing file.")


@cli.command()
@catalog_argument
@click.argument("query", metavar="SQL|QUERY-NAME")
@click.argument("file")
@parameters_argument
@click.option("--title", default="", help="Caption of a journal table.")
@click.option("--authors", default="", help="Authors, for .mrt and .dat.")
@overwrite_option
def export(
    catalog_directory: Path,
    query: str,
    file: str,
    words: tuple[str, ...],
    title: str,
    authors: str,
    overwrite: bool,
) -> None:
    """Write a result to FILE, in the format that its extension names.

    \b
      .fits .vot .ecsv .parquet .csv   every digit
      .mrt .dat .tex                   AAS, CDS with a ReadMe, and AASTeX; rounded to the errors
      .graphml                         the network, with the query's columns on its nodes

    \b
      sedcat export CAT best_models table1.tex
      sedcat export CAT samples samples.fits object="Mrk 231"
    """
    # Parameters may also come before the file, as they do after `sedcat sql CAT QUERY`.
    if words and "=" in file and "=" not in words[-1]:
        file, words = words[-1], (file, *words[:-1])
    paths = open_for_reading(catalog_directory).export(
        query,
        file,
        parameters=parse_assignments(words),
        title=title,
        authors=authors,
        overwrite=overwrite,
    )
    click.echo(f"Wrote {' and '.join(map(str, paths))}")


@cli.command()
@catalog_argument
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A directory other than CAT/report."
)
@click.option("--title", help="The page's heading. By default, the catalogue's name.")
@click.option("--overwrite", is_flag=True, help="Replace an index.html that is not a report.")
def report(
    catalog_directory: Path, output: Path | None, title: str | None, overwrite: bool
) -> None:
    """Write or refresh an HTML report that opens offline.

    \b
      sedcat report CAT
    """
    page = open_for_reading(catalog_directory).report(output, title=title, overwrite=overwrite)
    click.echo(f"Wrote {page}")


@cli.command()
@catalog_argument
def cite(catalog_directory: Path) -> None:
    """Print the references and settings that a paper's methods section needs.

    \b
      sedcat cite CAT
    """
    click.echo(open_for_reading(catalog_directory).cite())
