"""A program's class path, on which our library stands before the JDK.

The library also replaces single methods of the JDK's classes, to cut off what they would otherwise
reach. Its class `XCuts` serves the JDK's `X`. Each of its static methods that is not private
replaces the method of the same name and type, or the instance method whose receiver it takes
first. An empty `initializer()` removes `<clinit>`. A cut that fits nothing in this JDK is unused.
A private native method `m$jdk` of `XCuts` is the JDK's own `m`, on which the cut may fall back.
A class of ours that implements `FromJdk` is only there for `javac`, and gives way to the JDK's.
"""

from collections.abc import Sequence
from pathlib import Path

from ...runtime.java.build import World, feature_release, library_path
from .classes import Access, ClassFile, Method
from .classpath import ClassPath, Entry, Folder, Jar, is_jdk_entry, jdk_entries
from .descriptors import Signature

_SUFFIX = "Cuts"
_ORIGINAL = "$jdk"
_INITIALISER = "initializer"
_FROM_JDK = "java/lang/FromJdk"


def _target(cls: ClassFile, cut: Method) -> Method | None:
    name = cut.name.removesuffix(_ORIGINAL)
    exact = cls.initialiser if name == _INITIALISER else cls.methods.get((name, cut.descriptor))
    if exact and exact.is_static:
        return exact
    parameters, result = cut.signature.parameters, cut.signature.result
    if parameters[:1] == (f"L{cls.name};",):
        return cls.methods.get((name, str(Signature(parameters[1:], result))))
    return None


def apply_cuts(cls: ClassFile, cuts: ClassFile) -> None:
    for cut in cuts.methods.values():
        if cut.name == _INITIALISER:
            cls.methods.pop(("<clinit>", "()V"), None)
        elif cut.name[0] != "<" and not cut.is_private and (method := _target(cls, cut)):
            method.flags = method.flags & ~Access.NATIVE | cut.flags & Access.NATIVE
            method.read_code = cut.read_code
            method.lender = cuts


def _lend_originals(cls: ClassFile, cuts: ClassFile) -> None:
    for cut in cuts.methods.values():
        if cut.name.endswith(_ORIGINAL) and (method := _target(cls, cut)) and method.read_code:
            cut.read_code, cut.lender = method.read_code, cls
        elif cut.name == _INITIALISER + _ORIGINAL:
            cut.read_code = cuts.methods[_INITIALISER, "()V"].read_code  # The JDK's class has none.
        else:
            continue
        cut.flags &= ~Access.NATIVE


class CutClassPath(ClassPath):
    """A class path whose first entry is our library. Only that and the JDK are trusted."""

    def read_from(self, entry: Entry, name: str) -> ClassFile | None:
        library = self.entries[0]
        if cls := super().read_from(entry, name):
            if entry is library and _FROM_JDK in cls.interfaces:
                return None
            cls.is_trusted = entry is library or is_jdk_entry(entry)
            if cuts := super().read_from(library, name + _SUFFIX):
                apply_cuts(cls, cuts)
            if entry is library and any(own.endswith(_ORIGINAL) for own, _ in cls.methods):
                jdk = ClassPath([*filter(is_jdk_entry, self.entries)])
                if original := jdk.read(name.removesuffix(_SUFFIX)):
                    _lend_originals(original, cls)
        return cls


def program_class_path(
    entries: Sequence[Entry], jdk: Path, world: World = World.CLOSED
) -> ClassPath:
    """Our library, the JDK's with our cuts, and then the program's own entries."""
    for entry in entries:
        if isinstance(entry, Jar):
            entry.use_variants(feature_release(jdk))
    return CutClassPath([Folder(library_path(jdk, world)), *jdk_entries(jdk), *entries])
