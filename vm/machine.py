"""The virtual machine, as Python sees it."""

from __future__ import annotations

import ctypes
import os
import struct
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import Error
from .classes import Classes
from .linker import Linker
from .native import Runtime
from .options import Options
from .pieces import Symbol
from .tiers import Tiers

if TYPE_CHECKING:
    from .invocation import JavaValue

_ENABLE_ASSERTIONS = "="


class JavaException(Exception):
    """An exception that left a Java method. Its text is the stack trace."""

    @property
    def class_name(self) -> str:
        return str(self).partition("\n")[0].partition(":")[0]


class VirtualMachine:
    """Runs Java in this process, which can have only one, as with JNI."""

    _claim = threading.Lock()
    _instance: VirtualMachine | None = None
    """Its code and callbacks must outlive every Java thread."""

    def __init__(self, class_path: Iterable[str | Path], options: Options | None = None) -> None:
        options = options or Options()
        self._classes = Classes(class_path, options)
        self._runtime = Runtime()
        with VirtualMachine._claim:
            if VirtualMachine._instance:
                raise Error("this process already has a Java virtual machine")
            VirtualMachine._instance = self
        self._linker = Linker(self._runtime, self._classes)
        settings = struct.pack("<3Q", options.heap_limit, options.stack_size, options.stress)
        self._runtime.quick.ld_start(self._linker.program, settings)
        self._tiers = Tiers(self._linker, options)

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
        name = class_name.replace(".", "/")
        main = self._classes.saved.find(name, ("main", name)) or self._find_main(class_name)
        self._tiers.begin_program(name, [*arguments])
        settings = [f"{key}={value}" for key, value in (properties or {}).items() if key]
        settings += [_ENABLE_ASSERTIONS] * assertions
        words = [os.fsencode(word) + b"\0" for word in (*settings, *arguments)]
        with self._linker.lock:
            start = self._linker.class_address(name), self._linker.method(main).stub
        run = self._runtime.waiting.ld_run_main
        status = run(*start, b"".join(words), len(words), len(settings))
        self._classes.save()
        return status

    def _find_main(self, class_name: str) -> Symbol:
        from ..frontends.java.launcher import find_main
        from .symbols import method_symbol

        hierarchy = self._classes.hierarchy
        with hierarchy.watching() as reading:
            cls, main = find_main(hierarchy, class_name)
        symbol = method_symbol(main)
        if not main.owner.is_hidden:  # An adapter exists only once it has been looked for.
            self._classes.keep(cls.name, ("main", cls.name), symbol, reading)
        return symbol

    def at_shut_down(self, action: Callable[[], None]) -> None:
        """It also runs if the program ends the process."""
        self._tiers.last_actions.append(action)

    def shut_down(self, status: int) -> None:
        """For a process that is about to end: no Java runs after this."""
        self._tiers.shut_down(status)

    def invoke(self, class_name: str, method: str, *arguments: JavaValue) -> JavaValue:
        """Call a static method whose parameters and result are primitives or strings.

        `method` is a name; where that leaves a choice, add the descriptor: `max(JJ)J`.
        """
        from .invocation import Invocation, find_describer, find_static
        from .symbols import method_symbol

        hierarchy, linker = self._classes.hierarchy, self._linker
        target = find_static(hierarchy, class_name, method, arguments)
        with linker.lock:
            called = (target, find_describer(hierarchy))
            stubs = [linker.method(method_symbol(each)).stub for each in called]
            cls = linker.class_address(target.owner.name)
        invocation = Invocation.of(target.signature, arguments, cls, *stubs)
        self._runtime.waiting.ld_invoke(ctypes.byref(invocation))
        self._classes.save()
        text = invocation.text_result()
        self._runtime.quick.ld_free(invocation.result.characters)
        if invocation.threw:
            raise JavaException(text or "an exception that could not describe itself")
        return text if invocation.returns_string else invocation.number(target.signature.result)
