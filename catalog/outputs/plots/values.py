"""The columns that a figure can show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from sedcat.outputs.export.rounding import Quantity, build_quantity
from sedcat.outputs.sql.columns import describe_columns
from sedcat.outputs.sql.frames import to_polars
from sedcat.outputs.sql.parameters import get_parameter_columns
from sedcat.outputs.sql.results import find_query, get_catalog_directory, run_query
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.table import Column
from sedcat.store.snapshot import Snapshot


@dataclass
class PlotData:
    """A query's rows. Given a column `object`, parameters and `nodes` are joined on demand."""

    snapshot: Snapshot
    frame: pl.DataFrame
    columns: dict[str, Column]
    model: str | None

    @classmethod
    def from_query(
        cls,
        snapshot: Snapshot,
        query: str,
        model: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> PlotData:
        result = run_query(
            snapshot, find_query(get_catalog_directory(snapshot), query), parameters or {}
        )
        columns = {column.name: column for column in describe_columns(result)}
        return cls(snapshot, to_polars(result), columns, model)

    def get_quantity(self, name: str) -> Quantity:
        """Return the named quantity, joining its column to `frame` if necessary."""
        if "object" in self.frame and (name not in self.frame or self.model):
            self._join_parameter(name)
        if "object" in self.frame and name not in self.frame:
            for view in ("nodes", "features"):
                other = PlotData.from_query(self.snapshot, view)
                if name in other.frame and name not in self.frame:
                    self._join_column(other.frame.select("object", name), other.columns[name])
        if name not in self.frame:
            known = [*self.columns, *get_parameter_columns(self.snapshot)]
            raise SedcatError(
                "There is no column or fitted parameter called "
                f"{name!r}.{suggest_names(name, known)}"
            )
        if self.frame[name].is_null().all():
            mine = f" Your own column is user_{name}." if f"user_{name}" in self.frame else ""
            raise SedcatError(f"No object has a value of {name!r}.{mine}")
        return build_quantity(self.columns[name], self.frame)

    def _join_parameter(self, name: str) -> None:
        rows = self.snapshot.fetch_arrow(
            "SELECT object, median, p16, p84 FROM posterior_summaries "
            "LEFT JOIN model_comparison USING (object, model) "
            "WHERE parameter = $name AND coalesce(model = $model, rank = 1)",
            name=name,
            model=self.model,
        )
        if len(rows):
            named = rows.rename_columns(["object", name, f"{name}_p16", f"{name}_p84"])
            column = get_parameter_columns(self.snapshot).get(name, Column(name, "DOUBLE", ""))
            self._join_column(pl.DataFrame(named), column)
        elif self.model and name in ("log_lir", "agn_fraction"):
            raise SedcatError(f"No object has a fit of the model {self.model!r}.")

    def _join_column(self, rows: pl.DataFrame, column: Column) -> None:
        # The model-averaged limit does not apply to one model's AGN fraction.
        kept = self.frame.drop(*rows.columns[1:], f"{column.name}_limit", strict=False)
        self.frame = kept.join(rows, on="object", how="left", maintain_order="left")
        self.columns[column.name] = column
