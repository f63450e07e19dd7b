"""The properties of panel.xml as values on the filter, so that each is declared only there."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable
from xml.etree import ElementTree

_ROOT = ElementTree.parse(Path(__file__).with_name("panel.xml")).getroot()
XML = "".join(ElementTree.tostring(element, encoding="unicode") for element in _ROOT)
_TYPES: dict[str, Callable[[str], Any]] = {
    "IntVectorProperty": int, "DoubleVectorProperty": float, "StringVectorProperty": str,
}  # fmt: skip
_SETTINGS = [e for e in _ROOT if e.tag in _TYPES and not e.get("information_only")]


def defaults() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for element in _SETTINGS:
        parts = [_TYPES[element.tag](part) for part in element.get("default_values", "").split()]
        values[element.attrib["name"]] = [] if element.get("repeat_command") else _as_value(parts)
    return values


def _as_value(parts: Any) -> Any:
    return tuple(parts) if len(parts) > 1 else next(iter(parts), None)


def with_setters(filter_class: type) -> type:
    """Give the class the commands that the XML names. They keep the values in `self.panel`."""

    def command(name: str, change: Callable[[Any, tuple[Any, ...]], Any]) -> Callable[..., None]:
        def method(self: Any, *parts: Any) -> None:
            value = change(self.panel[name], parts)
            if value != self.panel[name]:
                self.panel[name] = value
                self.Modified()

        return method

    for element in _SETTINGS:
        name, setter = element.attrib["name"], element.attrib["command"]
        if element.get("repeat_command"):
            setattr(filter_class, setter, command(name, lambda rows, parts: [*rows, parts]))
            setattr(filter_class, element.attrib["clean_command"], command(name, lambda *_: []))
        else:
            setattr(filter_class, setter, command(name, lambda _, parts: _as_value(parts)))
    return filter_class
