"""The `sedcat` command: registers the subcommands, and prints errors without a traceback."""

import signal
import sys
from types import FrameType

import click

# Importing a module registers its commands.
from sedcat.cli import analysis, bands, examples, inputs, libraries, outputs, plot, running, sql  # noqa: F401
from sedcat.cli.common import cli
from sedcat.schemas.errors import SedcatError


def main() -> None:
    stop_signal = signal.SIGINT

    def raise_keyboard_interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal stop_signal
        stop_signal = signal.Signals(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, raise_keyboard_interrupt)
    try:
        sys.exit(cli(prog_name="sedcat", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Stopped. Finished work is stored.", err=True)
        sys.exit(128 + stop_signal)
    except (SedcatError, OSError) as error:
        sys.exit(f"Error: {error}")
