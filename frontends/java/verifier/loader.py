"""What the verifier asks about other classes. `Hierarchy`, which calls the verifier, answers."""

from typing import Protocol

from ..classes import ClassFile, Field, MemberRef, Method
from ..classpath import ClassPath


class Loader(Protocol):
    """None of this links a class, so verifying one never starts on another."""

    class_path: ClassPath

    def load(self, name: str) -> ClassFile: ...

    def find(self, name: str) -> ClassFile | None: ...

    def superclasses(self, cls: ClassFile) -> tuple[ClassFile, ...]: ...

    def is_subtype(self, name: str, target: str) -> bool: ...

    def resolve_field(self, ref: MemberRef, static: bool) -> Field: ...

    def resolve_method(self, ref: MemberRef, static: bool) -> Method: ...
