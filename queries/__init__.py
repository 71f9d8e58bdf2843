"""SQL files: views, the queries that find pending work, and ready-made science queries."""

from pathlib import Path

QUERY_DIRECTORY = Path(__file__).parent


def read_query(group: str, name: str) -> str:
    return (QUERY_DIRECTORY / group / f"{name}.sql").read_text(encoding="utf-8")


def read_queries(group: str) -> dict[str, str]:
    return {
        path.stem: read_query(group, path.stem)
        for path in sorted((QUERY_DIRECTORY / group).glob("*.sql"))
    }
