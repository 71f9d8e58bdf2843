"""The command line as a whole: help, exit statuses, signals and start-up cost."""

import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from sedcat.cli.main import cli
from sedcat.cli.running import STEPS
from sedcat.processors.registry import PROCESSORS
from tests.support import toy_survey as toy

ROOT = Path(__file__).parents[3]
SEDCAT = [sys.executable, "-m", "sedcat"]


def iter_commands(group=cli, words=("sedcat",)):
    for name, command in group.commands.items():
        # `plot` takes the catalogue before its kind, so it counts as one command.
        if isinstance(command, click.Group) and not command.params:
            yield from iter_commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


COMMANDS = dict(iter_commands())


def run_sedcat(*arguments):
    return subprocess.run([*SEDCAT, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_a_usage_example(name):
    assert f"  {name}" in COMMANDS[name].help


def test_the_docs_and_the_help_use_only_real_commands_and_options():
    pages = [path.read_text() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))]
    texts = pages + [command.help for command in COMMANDS.values()]
    lines = [
        line
        for text in texts
        for line in re.findall(r"(?m)^(?:\$ | +)?(sedcat [a-z]+ [A-Za-z].*)", text)
        if re.search(r" (CAT|--\w)", line)
    ]
    assert len(lines) > 50
    for line in lines:
        [name] = [name for name in COMMANDS if f"{line} ".startswith(f"{name} ")]
        family = [COMMANDS[name], *getattr(COMMANDS[name], "commands", {}).values()]
        options = {o for c in family for p in c.params for o in (*p.opts, *p.secondary_opts)}
        used = re.findall(r" (--[a-z-]+)", line.split("  #")[0])
        assert set(used) <= options | {"--help"}, line


def test_only_offers_every_step():
    assert set(STEPS) == {processor.step for processor in PROCESSORS.values()}


def test_help_imports_no_heavy_package():
    code = "import sys, sedcat.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "duckdb", "pyarrow", "pydantic", "polars", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("status {tmp}", "is not a catalogue"),
        ("init {catalog}", "already a catalogue"),
        ("run {catalog} --only fit", "Did you mean 'fits'"),
        ("run {catalog} --flux-unit Jy", "need --watch"),
        ("run {catalog} --workers 2 --scheduler tcp://127.0.0.1:1", "mutually exclusive"),
        ("init {catalog}/sedcat.toml/inside", "Not a directory"),
    ],
)
def test_user_errors_print_a_message_and_exit_nonzero(catalog, tmp_path, arguments, message):
    result = run_sedcat(*shlex.split(arguments.format(tmp=tmp_path, catalog=catalog.path)))
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_cleanly_and_releases_the_lock(catalog, tmp_path, stop):
    (tmp_path / "incoming").mkdir()
    process = subprocess.Popen(
        [*SEDCAT, "run", catalog.path, "--watch", tmp_path / "incoming"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test suite started in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stdout.readline().startswith("Watching")
    assert process.stdout.readline().startswith("Nothing to compute")
    assert "already processing" in run_sedcat("run", catalog.path).stderr
    process.send_signal(stop)
    assert process.communicate()[1].strip() == "Stopped. Finished work is stored."
    assert process.returncode == 128 + stop
    assert toy.run(catalog) == {}
