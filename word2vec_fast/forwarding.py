"""Public attributes whose values live in an object's parts."""

from operator import attrgetter
from typing import Any


def attribute(owner: str, name: str, doc: str) -> Any:
    """`owner` is a dotted path from the object."""
    find = attrgetter(owner)
    return property(
        attrgetter(f"{owner}.{name}"), lambda self, value: setattr(find(self), name, value), doc=doc
    )


def array(parameters: str, name: str, doc: str) -> Any:
    """`parameters` is a dotted path to `Parameters`."""
    find = attrgetter(parameters)
    return property(
        lambda self: find(self).get(name), lambda self, value: find(self).set(name, value), doc=doc
    )


def option(name: str, resolved: str | None = None) -> Any:
    """A field of `options`, which is checked when assigned."""

    def assign(self: Any, value: Any) -> None:
        self.options = self.options.changed({name: value})

    doc = f"The option `{name}`; see the class."
    return property(attrgetter(f"options.{resolved or name}"), assign, doc=doc)
