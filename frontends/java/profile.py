"""What a running program has shown so far, for the optimiser to go by."""

from .classes import ClassFile, Method


class Profile:
    """Knows nothing, as when an executable is built. The JIT has a subclass.

    Counts are hints: code must be right whatever they say.
    """

    def is_initialised(self, cls: ClassFile) -> bool:
        """Whether the class's initialisation has ended, so that code needs no check of it."""
        return False

    def branch(self, method: Method, offset: int) -> tuple[int, int] | None:
        """How often the `if` at this offset jumped, and how often it did not."""
        return None

    def calls(self, method: Method, offset: int) -> int | None:
        """How often the call at this offset was made."""
        return None

    def receivers(self, method: Method, offset: int) -> list[ClassFile]:
        """The classes on which a virtual or interface call was last made, the commonest first."""
        return []
