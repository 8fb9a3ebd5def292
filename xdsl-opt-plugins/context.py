"""A context that knows every dialect, and does nothing for one until a name calls for it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from xdsl.context import Context
from xdsl.ir import Attribute, Dialect, Operation, TypeAttribute
from xdsl.universe import Universe
from xdsl.utils.exceptions import AlreadyRegisteredConstructException

all_plugins = cache(Universe.get_multiverse)


def register_dialects(ctx: Context, universe: Universe) -> None:
    for name, factory in universe.all_dialects.items():
        with suppress(AlreadyRegisteredConstructException):
            ctx.register_dialect(name, factory)


class SearchingContext(Context):
    """Looks among other packages' plugins when it is asked for a dialect that it lacks."""

    _has_searched = False

    def _search_for(self, name: str) -> None:
        dialect, dot, _ = name.partition(".")
        if dot and not self._has_searched and dialect not in self.registered_dialect_names:
            self._has_searched = True
            register_dialects(self, all_plugins())

    def get_optional_op(
        self, name: str, *, dialect_stack: Sequence[str] = ()
    ) -> type[Operation] | None:
        if name.startswith("gcn."):  # Loading the whole dialect would make 27,000 classes.
            from ..dialects.gcn.dialect import class_of_op

            if (found := class_of_op(name)) is not None:
                return found
        self._search_for(name)
        return super().get_optional_op(name, dialect_stack=dialect_stack)

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        self._search_for(name)
        return super().get_optional_attr(name)

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        self._search_for(name)
        return super().get_optional_type(name)

    def get_optional_dialect(self, name: str) -> Dialect | None:
        self._search_for(f"{name}.")
        return super().get_optional_dialect(name)

    def clone(self) -> Context:
        register_dialects(self, all_plugins())  # The copy is a plain context.
        return super().clone()
