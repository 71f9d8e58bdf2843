"""How a prior is written in `sedcat.toml`."""

from typing import Any, Self

from pydantic import model_serializer, model_validator

from sedcat.schemas.settings.section import Section


class PriorSettings(Section):
    """One of `uniform`, `log_uniform`, `normal`, `student_t` and `fixed` (or a bare number)."""

    uniform: tuple[float, float] | None = None
    """Lowest and highest value."""
    log_uniform: tuple[float, float] | None = None
    """Lowest and highest value, both positive."""
    normal: tuple[float, float] | None = None
    """Mean and standard deviation."""
    student_t: tuple[float, float] | None = None
    """Centre and scale of a Student's t distribution with two degrees of freedom."""
    range: tuple[float, float] | None = None
    """Where a normal or student_t prior is cut off, if not at the parameter's own limits."""
    fixed: float | None = None
    """The only value."""
    truncate: bool | None = None
    """If true, bounds beyond the parameter's range are cut to it. Otherwise they are an error."""

    @model_validator(mode="before")
    @classmethod
    def _convert_number_to_fixed(cls, value: Any) -> Any:
        if isinstance(value, list | str):
            raise ValueError("write a number, or a range such as { uniform = [1.5, 2] }")
        return {"fixed": value} if type(value) in (int, float) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        kinds = (self.uniform, self.log_uniform, self.normal, self.student_t, self.fixed)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("give exactly one of uniform, log_uniform, normal, student_t, fixed")
        if self.range and not (self.normal or self.student_t):
            raise ValueError("range goes only with normal = [mean, sigma] or student_t")
        if self.fixed is None and self.bounds and self.bounds[0] >= self.bounds[1]:
            raise ValueError("the lower bound must come first and be below the upper one")
        if self.log_uniform and self.log_uniform[0] <= 0:
            raise ValueError("log_uniform takes the bounds themselves, which must be positive")
        if self.normal and self.normal[1] <= 0:
            raise ValueError("normal = [mean, sigma] needs a positive sigma")
        if self.student_t and self.student_t[1] <= 0:
            raise ValueError("student_t = [centre, scale] needs a positive scale")
        return self

    @model_serializer
    def _serialize_given_fields(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}

    @property
    def bounds(self) -> tuple[float, float] | None:
        if self.fixed is not None:
            return self.fixed, self.fixed
        return self.uniform or self.log_uniform or self.range


def check_non_negative(prior: PriorSettings | None) -> PriorSettings | None:
    if prior and prior.bounds and prior.bounds[0] < 0:
        raise ValueError("this quantity cannot be negative")
    return prior
