"""Restrict a catalogue's saved queries, which may come from someone else, to reading it.

There are two layers. DuckDB denies all file access outside the catalogue directory, but cannot
make that directory read-only. `validate_read_only` therefore rejects all SQL that can write.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import duckdb

from sedcat.schemas.errors import SedcatError
from sedcat.store.manifest import DATA_DIRECTORY
from sedcat.store.snapshot import Snapshot

# DuckDB classifies a SELECT whose CTE holds one of these statements as a SELECT.
_WRITE_KEYWORDS = {"copy", "insert", "update", "delete", "merge", "truncate"}
# An allowlist, because others write files (enable_logging) or evaluate SQL text (query).
_READ_ONLY_TABLE_FUNCTIONS = re.compile(
    r"range|generate_series|unnest|repeat|histogram|json_each|json_tree|parquet_\w+"
    r"|read_(csv|json|ndjson|parquet|text)\w*|duckdb_(columns|tables|views)"
)
_UNICODE_SPACE = re.compile(r"[^\S\x00-\x7f]|[\u200b-\u200f\u2060\ufeff]")


def normalize_spaces(sql: str) -> str:
    """Replace Unicode spaces, which DuckDB's parser accepts but its tokenizer does not."""
    return _UNICODE_SPACE.sub(" ", sql)


def validate_read_only(connection: duckdb.DuckDBPyConnection, name: str, sql: str) -> None:
    """Raise SedcatError unless `sql` is a single statement without side effects."""
    tokens = _split_tokens(sql)
    statement_types = [statement.type.name for statement in connection.extract_statements(sql)]
    rows = connection.execute(
        "SELECT function_name FROM duckdb_functions() WHERE function_type LIKE 'table%'"
    ).fetchall()
    forbidden = {row[0] for row in rows if not _READ_ONLY_TABLE_FUNCTIONS.fullmatch(row[0])}
    calls = {token.strip('"') for token, following in pairwise(tokens) if following == "("}
    # A PIVOT with no IN list has the type MULTI, because it first creates an enum.
    is_pivot = statement_types == ["MULTI"] and tokens[0] in ("pivot", "with", "select", "from")
    if len(statement_types) != 1:
        reason = f"it has {len(statement_types)} statements"
    elif keywords := _WRITE_KEYWORDS.intersection(tokens):
        reason = f"it uses {min(keywords).upper()} (double-quote a column of that name)"
    elif (statement_types != ["SELECT"] and not is_pivot) or {"into", "create"} & set(tokens):
        reason = "it is not a SELECT"
    elif calls & forbidden:
        reason = f"it calls {min(calls & forbidden)}()"
    else:
        return
    raise SedcatError(
        f"The saved query {name!r} must be one read-only statement, but {reason}. "
        "To run SQL that you trust, pipe it to `sedcat sql CAT`."
    )


def _split_tokens(sql: str) -> list[str]:
    """The lower-case tokens, without comments. Quoted identifiers keep their quotes."""
    encoded = sql.encode()
    tokens = []
    for (start, kind), (end, _) in pairwise([*duckdb.tokenize(sql), (len(encoded), None)]):
        text = encoded[start:end].decode().lower()
        if kind != duckdb.token_type.comment and (match := re.match(r'"[^"]*"|\w+|\S', text)):
            tokens.append(match[0])
    return tokens


@contextmanager
def open_sandbox(snapshot: Snapshot, catalog_directory: Path, name: str) -> Iterator[Snapshot]:
    """Open a second database on the commit of `snapshot`, confined to `catalog_directory`.

    The restrictions are irreversible, so they cannot be applied to the database of `snapshot`,
    where the user's own SQL runs. `name` is the saved query's, for error messages.
    """
    # DuckDB resolves symlinks, and the data directory may be a link to another disk.
    data_paths = [
        catalog_directory / DATA_DIRECTORY / file.name for file in snapshot.manifest.files
    ]
    with Snapshot(catalog_directory, snapshot.manifest) as sandbox:
        execute = sandbox.connection.execute
        execute("SET temp_directory = ''; SET arrow_lossless_conversion = true")
        execute("SET allowed_directories = ?", [[str(catalog_directory)]])
        execute("SET allowed_paths = ?", [[str(p) for p in data_paths if not p.is_symlink()]])
        execute("SET enable_external_access = false; SET lock_configuration = true")
        try:
            yield sandbox
        except duckdb.PermissionException as error:
            raise SedcatError(
                f"The saved query {name!r} may not read outside the catalogue. "
                f"To run SQL that you trust, pipe it to `sedcat sql CAT`.\n{error}"
            ) from None
