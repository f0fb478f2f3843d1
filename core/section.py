"""What every section of the config is made of."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seconds = Annotated[float, Field(gt=0)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    def differences(self, stored: dict[str, Any], prefix: str) -> str:
        """The stored settings that are not these, as overrides."""
        own = self.model_dump(mode="json")
        return " ".join(f"{prefix}.{key}={value}" for key, value in stored.items() if own.get(key) != value)
