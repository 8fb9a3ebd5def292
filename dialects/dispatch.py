"""Tables of handlers that are filled by decorating functions."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Handler = TypeVar("Handler")


class DispatchTable(dict[Key, Handler]):
    def on(self, *keys: Key) -> Callable[[Handler], Handler]:
        """A decorator that makes a function the handler for each of `keys`."""

        def register(handler: Handler) -> Handler:
            self.update(dict.fromkeys(keys, handler))
            return handler

        return register
