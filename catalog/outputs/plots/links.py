"""Nearest neighbours, and the subset of edges to draw."""

from functools import cached_property

from sedcat.store.snapshot import Snapshot

MAX_LINKS = 20_000
N_CLOSEST = 5


class Links:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def closest(self) -> dict[str, list[tuple[str, float, bool]]]:
        """For each object, its nearest neighbours as (name, log10 R, is_linked)."""
        rows = self._snapshot.fetch_rows(
            "SELECT object, min_by((other, log10_r, log10_r::DOUBLE < $threshold), log10_r, $n) "
            "FROM matches GROUP BY object",
            threshold=self._snapshot.get_settings().network.threshold,
            n=N_CLOSEST,
        )
        return dict(rows)

    def select_edges(self) -> tuple[list[tuple[str, str]], str]:
        """Return the edges to draw, and a caption if they are not all the similar pairs."""
        rows = self._snapshot.fetch_rows("SELECT n_edges, max_neighbors FROM network")
        if not rows:
            return [], ""
        [(n_edges, max_neighbors)] = rows
        note = f"Nearest-neighbour graph, k = {max_neighbors}. " if max_neighbors else ""
        if n_edges <= MAX_LINKS:
            sql = "SELECT object_a, object_b FROM edges ORDER BY ALL"
            return self._snapshot.fetch_rows(sql), note.strip()
        strongest = {
            (min(name, other), max(name, other))
            for name, matches in self.closest.items()
            for other, _, is_linked in matches
            if is_linked
        }
        note += f"Of {n_edges:,} links, each object's {N_CLOSEST} strongest are drawn."
        return sorted(strongest), note
