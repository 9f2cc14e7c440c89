"""Options that go together are declared once, as the parameters of a function that gathers them."""

from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


@dataclass(frozen=True)
class Group:
    """In `Annotated[T, Group(gather)]`, it stands for the parameters of `gather`, which makes a T of them."""

    gather: Callable[..., Any]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each group's own parameters in its place."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        _call(command, given)

    shown = list(_parameters(command))
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    gathering.__dict__["__signature__"] = Signature(shown)
    return gathering


def _declared(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    """Its return type may be imported only for type checking."""
    return signature(function, annotation_format=Format.FORWARDREF).parameters


def _group(parameter: Parameter) -> Group | None:
    return next(
        (note for note in getattr(parameter.annotation, "__metadata__", ()) if isinstance(note, Group)), None
    )


def _parameters(function: Callable[..., Any]) -> Iterator[Parameter]:
    for parameter in _declared(function).values():
        group = _group(parameter)
        yield from _parameters(group.gather) if group else [parameter.replace(kind=Parameter.KEYWORD_ONLY)]


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    groups = {name: _group(parameter) for name, parameter in _declared(function).items()}
    return function(
        **{name: _call(group.gather, given) if group else given[name] for name, group in groups.items()}
    )
