"""The `class` and `jar` front ends, and the way from a module back to its classes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from weakref import WeakKeyDictionary

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Operation

from ...diagnostics import Error, Place
from ...diagnostics.ir import Reader, location
from ...runtime.java.build import World
from .classes import ClassFile, Method
from .classfile import read_class
from .classpath import ClassPath, Jar, find_jdk, jdk_entries, open_entries
from .hierarchy import Hierarchy
from .launcher import find_main
from .library import program_class_path
from .loop_region import LoopRegion
from .program import Program
from .reachability import WholeProgram
from .translator import Optimizations, translate, translate_loop

CLASS_PATH = "hir.class_path"
"""The module's attribute that says where its classes are, besides the JDK's."""
MAIN = "hir.main"
"""The one that names the main class, if the program is all there is."""
FROM_JIT = "hir.from_jit"
"""The one that says that `java.lang` and its like are those of the JIT's class library."""

_programs: WeakKeyDictionary[Operation, Program] = WeakKeyDictionary()


class _Excerpt(Program):
    """Classes seen apart from a build, which has a `java.lang` of its own."""

    def may_inline(self, method: Method) -> bool:
        is_empty = str(method) == "java/lang/Object.<init>()V"
        return super().may_inline(method) and (
            is_empty or not method.owner.name.startswith("java/")
        )


def _program(paths: Sequence[str], main: str, given: Iterable[ClassFile] = ()) -> Program:
    entries, jdk = open_entries(paths), find_jdk()
    if not main:
        return _Excerpt(Hierarchy(ClassPath([*entries, *jdk_entries(jdk)]), given))
    hierarchy = Hierarchy(program_class_path(entries, jdk), given)
    return WholeProgram(hierarchy, *find_main(hierarchy, main))


def program_of(module: Operation) -> Program:
    """The classes that a module's HIR speaks of."""
    if module not in _programs:
        paths, main = module.attributes.get(CLASS_PATH), module.attributes.get(MAIN)
        listed = paths.data if isinstance(paths, ArrayAttr) else ()
        names = [path.data for path in listed if isinstance(path, StringAttr)]
        if FROM_JIT in module.attributes:
            class_path = program_class_path(open_entries(names), find_jdk(), World.OPEN)
            _programs[module] = Program(Hierarchy(class_path))
        else:
            _programs[module] = _program(names, main.data if isinstance(main, StringAttr) else "")
    return _programs[module]


def translate_module(
    program: Program, methods: Iterable[Method], options: Optimizations | None = None
) -> ModuleOp:
    """A module with the HIR of those `methods` that have code."""
    module = ModuleOp([])
    _programs[module] = program
    for method in methods:
        if method.code is not None:
            function = translate(program, method, options or Optimizations())
            function.location = location(method.owner.origin, 0, 0)
            module.body.block.add_op(function)
    return module


def loop_module(program: Program, region: LoopRegion) -> ModuleOp:
    """A module with the HIR of a part of a loop."""
    function = translate_loop(program, region, Optimizations())
    function.location = location(region.flow.method.owner.origin, 0, 0)
    module = ModuleOp([function])
    _programs[module] = program
    return module


@dataclass(frozen=True)
class _JavaReader(Reader, Optimizations):
    class_path: str = ""
    main: str = ""
    method: str = ""

    def _module(self, classes: Sequence[ClassFile], home: Path | None, name: str) -> ModuleOp:
        paths = [*filter(None, [home and str(home), *self.class_path.split(os.pathsep)])]
        program = _program(paths, self.main, classes)
        methods = [
            method
            for cls in classes
            for method in cls.methods.values()
            if self.method in ("", method.name, f"{cls.name}.{method.name}", str(method))
        ]
        if self.method and not methods:
            raise Error(f"there is no method named {self.method}", Place(name))
        chosen = asdict(self)
        options = Optimizations(**{each.name: chosen[each.name] for each in fields(Optimizations)})
        module = translate_module(program, methods, options)
        module.attributes[CLASS_PATH] = ArrayAttr(map(StringAttr, paths))
        if self.main:
            module.attributes[MAIN] = StringAttr(self.main)
        return module


@dataclass(frozen=True)
class ClassFrontend(_JavaReader):
    """Translates a class file to HIR.

    Other classes come from the tree of packages that it lies in, from `class-path`, and from the
    JDK. With `main`, the world is closed as in a build that starts at that class. `method` picks
    methods by name. `propagate`, `fold`, `number`, `devirtualize`, `inline`, `drop-initialization`
    and `intrinsics` turn the translator's optimisations off when false.
    """

    name = "class"

    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp:
        cls = read_class(data, name)
        folder = Path(name).parent
        package = Path(cls.package).parts
        if package and folder.resolve().parts[-len(package) :] == package:
            folder = Path(os.path.normpath(folder.joinpath(*[".."] * len(package))))
        return self._module([cls], folder if os.path.isfile(name) else None, name)


@dataclass(frozen=True)
class JarFrontend(_JavaReader):
    """Translates every class of a jar to HIR. Its options are those of `class`."""

    name = "jar"

    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp:
        classes = list(Jar(Path(name), data).classes())
        return self._module(classes, Path(name) if os.path.isfile(name) else None, name)
