"""The virtual machine, as Python sees it."""

import ctypes
import os
import struct
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..diagnostics import Error
from ..frontends.java.classes import MemberRef, Method
from ..frontends.java.classpath import find_jdk, open_entries
from ..frontends.java.errors import LinkageError
from ..frontends.java.launcher import find_main
from ..frontends.java.layout import Layout
from ..frontends.java.library import program_class_path
from ..runtime.java.build import World
from .invocation import Invocation, JavaValue, accepts
from .linker import Linker
from .loading import RunningHierarchy
from .native import Runtime
from .options import Options
from .tiers import Tiers

_DESCRIBE = MemberRef("java/lang/VM", "describe", "(Ljava/lang/Throwable;)Ljava/lang/String;")
_ENABLE_ASSERTIONS = "="


class JavaException(Exception):
    """An exception that left a Java method. Its text is the stack trace."""

    @property
    def class_name(self) -> str:
        return str(self).partition("\n")[0].partition(":")[0]


class VirtualMachine:
    """Runs Java in this process, which can have only one, as with JNI."""

    _claim = threading.Lock()
    _instance: "VirtualMachine | None" = None
    """Its code and callbacks must outlive every Java thread."""

    def __init__(self, class_path: Iterable[str | Path], options: Options | None = None) -> None:
        options = options or Options()
        entries, jdk = open_entries(class_path), options.jdk or find_jdk()
        self._hierarchy = RunningHierarchy(program_class_path(entries, jdk, World.OPEN))
        self._runtime = Runtime()
        with VirtualMachine._claim:
            if VirtualMachine._instance:
                raise Error("this process already has a Java virtual machine")
            VirtualMachine._instance = self
        self._linker = Linker(self._runtime, Layout(self._hierarchy))
        settings = struct.pack("<3Q", options.heap_limit, options.stack_size, options.stress)
        self._runtime.quick.ld_start(self._linker.program, settings)
        self._tiers = Tiers(self._linker, self._hierarchy, options)

    def run_main(
        self,
        class_name: str,
        arguments: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
        assertions: bool = False,
    ) -> int:
        """Run a program as `java` does, and give its exit status.

        It takes over the process: `System.exit` ends it, and so do Ctrl-C and SIGTERM.
        """
        cls, main = find_main(self._hierarchy, class_name)
        settings = [f"{key}={value}" for key, value in (properties or {}).items() if key]
        settings += [_ENABLE_ASSERTIONS] * assertions
        words = [os.fsencode(word) + b"\0" for word in (*settings, *arguments)]
        with self._linker.lock:
            start = self._linker.class_address(cls.name), self._linker.method(main).stub
        return self._runtime.waiting.ld_run_main(*start, b"".join(words), len(words), len(settings))

    def invoke(self, class_name: str, method: str, *arguments: JavaValue) -> JavaValue:
        """Call a static method whose parameters and result are primitives or strings.

        `method` is a name; where that leaves a choice, add the descriptor: `max(JJ)J`.
        """
        target = self._find(class_name, method, arguments)
        with self._linker.lock:
            describe = self._hierarchy.resolve_method(_DESCRIBE, static=True)
            stubs = [self._linker.method(each).stub for each in (target, describe)]
            cls = self._linker.class_address(target.owner.name)
        invocation = Invocation.of(target.signature, arguments, cls, *stubs)
        self._runtime.waiting.ld_invoke(ctypes.byref(invocation))
        text = invocation.text_result()
        self._runtime.quick.ld_free(invocation.result.characters)
        if invocation.threw:
            raise JavaException(text or "an exception that could not describe itself")
        return text if invocation.returns_string else invocation.number(target.signature.result)

    def _find(self, class_name: str, spelled: str, arguments: Sequence[JavaValue]) -> Method:
        try:
            cls = self._hierarchy.load(class_name.replace(".", "/"))
        except LinkageError as error:
            raise Error(f"could not find or load the class {class_name}: {error}") from None
        found: dict[str, Method] = {}
        for owner in self._hierarchy.superclasses(cls):
            for (name, descriptor), method in owner.methods.items():
                is_named = spelled in (name, name + descriptor) and name != "<clinit>"
                if is_named and method.is_static and accepts(method.signature, arguments):
                    found.setdefault(name + descriptor, method)
        if len(found) > 1:
            raise Error(f"{class_name}.{spelled} could be any of {', '.join(found)}")
        if not found:
            raise Error(
                f"{class_name} has no static method {spelled} that takes {tuple(arguments)!r} "
                "and gives a primitive or a string"
            )
        return found.popitem()[1]
