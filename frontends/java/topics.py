"""What the library's `Classes` can ask of the JIT, or look up in an executable."""

from enum import StrEnum


class Topic(StrEnum):
    """A question's first letter. The parts of the text that follows are parted by semicolons."""

    CLASS = "C"
    """By its name. One that cannot be loaded is a `failure_descriptor`, in any answer."""
    ANY_IN_PACKAGE = "A"
    OUTLINE = "O"
    LINK = "L"
    DEFINE = "D"
    """The loader, whether it is hidden, its nest's host, and its name. The class file follows."""
    RESOLVED = "R"
    """No question: a loader, a name, and the class that it gave, or else an error and a message."""
    PROXY = "P"
    """The loader and the interfaces."""
    LOCATE = "U"
    """The URLs of a resource, as counted bytes."""
    READ = "B"
    """What lies at a URL, as counted bytes."""
