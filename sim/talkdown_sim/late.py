"""Puts off what a flight may never need."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

_T = TypeVar("_T")


class _Late:
    def __init__(self, make: Callable[[], object]) -> None:
        self._made = cache(make)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._made(), name)


def late(make: Callable[[], _T]) -> _T:
    """Stands in for what `make` returns, and calls it when an attribute is first read. Not thread-safe until then."""
    return cast(_T, _Late(make))
