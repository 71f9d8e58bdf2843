"""The summary of an `add` command."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field


def format_count(number: int, noun: str) -> str:
    """
    >>> format_count(1, "spectrum"), format_count(1200, "spectrum")
    ('1 spectrum', '1,200 spectra')
    """
    plural = "spectra" if noun == "spectrum" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def format_list(items: Iterable[object], max_items: int = 5, *, total: int = 0) -> str:
    """`total` is the full count, if `items` is only a sample.

    >>> format_list("abcd", max_items=2)
    'a, b and 2 more'
    """
    words = list(dict.fromkeys(map(str, items)))
    n_omitted = max(total, len(words)) - min(max_items, len(words))
    return ", ".join(words[:max_items]) + (f" and {n_omitted:,} more" if n_omitted else "")


def describe_homonym(stored_source: str, source: str, origin: str) -> str:
    """A suffix for a conflict message that would otherwise print the same source twice."""
    if stored_source != source:
        return ""
    return " (same file name, different path)" if origin else " (an earlier in-memory table)"


@dataclass
class ImportSummary:
    """Counts of objects, spectra or photometric points. `str` gives the full report."""

    noun: str
    dry_run: bool = False
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    tallies: Counter[str] = field(default_factory=Counter)
    """Row counts, keyed by the reason for dropping or converting them."""
    notes: list[str] = field(default_factory=list)
    readings: list[str] = field(default_factory=list)
    """The columns and units inferred for each file. Printed for a dry run."""

    _samples: dict[str, tuple[list[str], int]] = field(default_factory=dict)

    def add_items(self, label: str, sample: Iterable[str], count: int = 0) -> None:
        """Extend the list printed under `label`. `count` is the number that `sample` represents."""
        items, total = self._samples.get(label, ([], 0))
        if items := list(dict.fromkeys([*items, *sample])):
            self._samples[label] = items, total + count

    def add_tally(self, what: str, number: object) -> None:
        if number := int(number):  # type: ignore[call-overload]
            self.tallies[what] += number

    def __str__(self) -> str:
        verb = "update" if self.noun == "object" else "replace"
        added, replaced = ("Would add", verb) if self.dry_run else ("Added", f"{verb}d")
        headline = f"{added} {format_count(self.added, self.noun)}"
        if self.replaced:
            headline += f" and {replaced} {self.replaced:,}"
        if self.unchanged:
            headline += f"; {self.unchanged:,} already there, unchanged"
        details = [f"{what}: {number:,}" for what, number in self.tallies.items()]
        details += [f"{k}: {format_list(v, 8, total=n)}." for k, (v, n) in self._samples.items()]
        details += dict.fromkeys(self.notes)
        readings = self.readings if self.dry_run else []
        return "\n".join([*readings, f"{headline}.", *(f"  {line}" for line in details)])

    __repr__ = __str__
