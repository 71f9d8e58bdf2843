"""The interactive SQL prompt."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb

from sedcat.outputs.sql.display import print_result
from sedcat.outputs.sql.reference import execute_text, list_queries, list_views
from sedcat.outputs.sql.results import QueryResult, translate_sql_errors
from sedcat.outputs.sql.saved import find_query_files, parse_assignments
from sedcat.schemas.errors import SedcatError
from sedcat.store.columns import get_public_views
from sedcat.store.store import Store

HELP = """End SQL with a semicolon. Each statement sees the catalogue as it is at that moment.
  NAME key=value   run a saved query, or show a view
  DESCRIBE NAME;   its columns, with units and descriptions
  .tables  .queries  .help  .quit"""

_QUIT = {".quit", ".exit", "quit", "exit"}
_DEFINITIONS = {
    "CREATE",
    "CREATE_FUNC",
    "DROP",
    "SET",
    "VARIABLE_SET",
    "INSERT",
    "UPDATE",
    "DELETE",
}


def _is_complete_statement(text: str) -> bool:
    """Return whether the last token is a semicolon outside any string or comment."""
    tokens = [t for t in duckdb.tokenize(text) if t[1] != duckdb.token_type.comment]
    return bool(tokens) and text.encode()[tokens[-1][0] :].startswith(b";")


def read_entries(is_command: Callable[[str], bool]) -> Iterator[str]:
    """Yield complete statements and one-line commands from standard input."""
    interactive = sys.stdin.isatty()
    if interactive:
        with suppress(ImportError):  # Windows has its own line editing.
            import readline  # noqa: F401
        print(HELP)
    text = ""
    while True:
        try:
            line = input(("   ...> " if text else "sedcat> ") if interactive else "")
        except KeyboardInterrupt:
            if not interactive:
                raise
            print()
            text = ""
            continue
        except EOFError:
            break
        if not text and (not line.strip() or line.lstrip().startswith("--")):
            continue
        text += line + "\n"
        if _is_complete_statement(text) or is_command(text):
            yield text.strip()
            text = ""
    if text and not interactive:
        yield text.strip()


def _is_command(catalog_directory: Path, text: str) -> bool:
    word = text.split()[0].rstrip(";")
    return word.startswith(".") or word in {
        *_QUIT,
        *find_query_files(catalog_directory),
        *get_public_views(),
    }


def _execute_entry(store: Store, entry: str, definitions: list[str]) -> Iterator[QueryResult]:
    """Yield the results of `entry`, replaying `definitions` in each statement's new database."""
    if _is_command(store.catalog_directory, entry):
        name, *words = shlex.split(entry.removesuffix(";"))
        if name in (".tables", ".queries"):
            listing = (
                list_views
                if name == ".tables"
                else partial(list_queries, catalog_directory=store.catalog_directory)
            )
            yield listing(store.open_snapshot())
        elif name.startswith("."):
            print(HELP)
        else:
            yield execute_text(
                store.open_snapshot(), store.catalog_directory, name, parse_assignments(words)
            )
        return
    for statement in duckdb.connect().extract_statements(entry):
        snapshot = store.open_snapshot()
        for definition in definitions:
            execute_text(snapshot, store.catalog_directory, definition, {})
        result = execute_text(snapshot, store.catalog_directory, statement.query, {})
        if statement.type.name in _DEFINITIONS:
            definitions.append(statement.query)
        else:
            yield result


def run_prompt(store: Store, style: str) -> None:
    """Run the read-eval-print loop. An error stops a piped script, but not a terminal session."""
    definitions: list[str] = []
    for entry in read_entries(partial(_is_command, store.catalog_directory)):
        if entry.removesuffix(";") in _QUIT:
            return
        try:
            with translate_sql_errors():
                for result in _execute_entry(store, entry, definitions):
                    print_result(result, style)
        except (SedcatError, ValueError, KeyboardInterrupt) as error:
            if sys.stdin.isatty():
                print(str(error) or "Stopped.", file=sys.stderr)
            elif isinstance(error, ValueError):
                raise SedcatError(f"{error}: {entry}") from error
            else:
                raise
