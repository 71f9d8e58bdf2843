"""The command that writes the tutorial's input files."""

from pathlib import Path

import click

from sedcat.cli.common import cli


@cli.command()
@click.argument("directory", type=click.Path(path_type=Path))
def examples(directory: Path) -> None:
    """Write the tutorial's simulated input files to the new DIRECTORY.

    \b
      sedcat examples data
    """
    from sedcat.demo.examples import write_examples

    click.echo(write_examples(directory))
