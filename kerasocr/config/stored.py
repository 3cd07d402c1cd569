"""Reading numeric settings back from the JSON of a bundle."""

from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

Settings = TypeVar("Settings")


def restore_settings(defaults: Settings, stored: dict[str, Any]) -> Settings:
    """Return `defaults` with the stored values. Its fields are numbers, tuples or dataclasses.

    What an earlier format did not store keeps its default. A wrong value raises ValueError.
    """
    values = {
        name: _restore(getattr(defaults, name), name, value) for name, value in stored.items()
    }
    return replace(defaults, **values)  # type: ignore[type-var]


def _restore(default: Any, name: str, value: Any) -> Any:
    if is_dataclass(default):
        return restore_settings(default, value)
    if isinstance(default, tuple) and isinstance(value, list):
        return tuple(_restore(default[0] if default else 0, name, part) for part in value)
    if isinstance(default, tuple) or not isinstance(value, int | float | None):
        raise ValueError(f"the setting {name} cannot be {value!r}")
    return value
