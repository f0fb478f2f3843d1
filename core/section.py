"""What every section of the config is made of."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rootstill.core.errors import RootstillError, first_problem

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0)]


def _not_empty(path: Any) -> Any:
    if path == "":
        raise ValueError("is empty; give a path")
    return path


UserPath = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    def changed(self, **changes: Any) -> Self:
        """Return a validated copy. A dict for a subsection changes only its keys, unless that section is optional."""
        # Defaults stay unset. Validated again, the 60 in a root's prompt would become 60.0.
        values = {name: getattr(self, name) for name in self.model_fields_set} | changes
        for name, field in type(self).model_fields.items():
            current = getattr(self, name)
            if isinstance(changes.get(name), dict) and isinstance(current, Section) and field.default is not None:
                try:
                    values[name] = current.changed(**changes[name])
                except RootstillError as error:
                    raise RootstillError(f"{name}.{error}") from None
        try:
            changed = self.model_validate(values)
        except ValidationError as error:
            raise RootstillError(first_problem(error)) from None
        changed.__pydantic_private__ = self.__pydantic_private__
        return changed
