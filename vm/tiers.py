"""Decides which compiler a method gets, and when.

The runtime calls in here from Java's threads, which count as stopped meanwhile. No exception may
leave such a call: a method that cannot be compiled gets code that throws.
"""

import sys
import threading
import time
import traceback
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..diagnostics import Error
from ..frontends.java.classes import Method
from ..frontends.java.errors import LinkageError
from ..frontends.java.metadata import missing_code
from . import pipelines
from .linker import Linked, Linker
from .loading import format_error
from .native import Compiler, Loader
from .options import Mode, Options, Tier
from .pipelines import Compilation, Stage, Status
from .profile import RunningProfile


def _report(text: str) -> None:
    sys.stderr.write(text + "\n")
    sys.stderr.flush()


def _linkage_error(method: Method, error: Error) -> LinkageError:
    """A fault in the method's own code, or in a class file that it refers to."""
    if error.cause.startswith(str(method)):
        return LinkageError("VerifyError", error.cause)
    return format_error(error)


class Tiers:
    def __init__(self, linker: Linker, options: Options) -> None:
        self._linker = linker
        self._options = options
        self._profile = RunningProfile(linker)
        self._offered: set[Linked] = set()
        self._batch_lock = threading.Lock()
        # C keeps only the addresses of these.
        self._callbacks = Compiler(self._on_first_call), Compiler(self._on_hot)
        self._loader = Loader(self._on_class_wanted)
        linker.runtime.quick.ld_set_compiler(self._callbacks[0])
        linker.runtime.quick.ld_set_loader(self._loader)
        if options.batch:
            linker.runtime.quick.ld_set_batch_optimizer(self._callbacks[1])
        elif options.mode is Mode.TIERED:
            threading.Thread(target=self._serve, name="lowerdeck OPT", daemon=True).start()

    def _on_first_call(self, number: int) -> int:
        try:
            linked = self._linker.methods[number]
            if linked.tier is Tier.STUB:
                self._compile_first(linked)
            return linked.address
        except BaseException:
            _report(traceback.format_exc())
            return 0

    def _on_class_wanted(self, name: bytes) -> int:
        with self._linker.lock:
            return self._linker.for_name(name.decode(errors="replace"))

    def _compile_first(self, linked: Linked) -> None:
        method = linked.method
        if method.read_code is None:
            return self._stand_in(linked)
        if self._options.mode is Mode.OPT and self._optimize(linked, pipelines.OPT_ON_FIRST_CALL):
            return
        try:
            self._run(pipelines.JET, linked, Tier.JET)
        except Error as error:
            self._stand_in(linked, _linkage_error(method, error))

    def _stand_in(self, linked: Linked, error: LinkageError | None = None) -> None:
        """Install a native method's routine, or else code that throws."""
        linker, method = self._linker, linked.method
        with linker.lock:
            address = linker.native(method) if method.is_native else None
            address = address or linker.thrower(error or missing_code(method))
            linker.install(linked, address, Tier.OPT)

    def _serve(self) -> None:
        while True:
            self._on_hot(self._linker.runtime.waiting.ld_next_hot(True))

    def _on_hot(self, number: int) -> int:
        linked = self._linker.methods[number]
        with self._batch_lock:
            if linked not in self._offered:
                self._offered.add(linked)
                self._optimize(linked, pipelines.OPT)
        return 0

    def _optimize(self, linked: Linked, stages: Sequence[Stage]) -> bool:
        """Whether the method now has OPT's code. If not, JET's serves."""
        method = linked.method
        try:
            size = len(method.code.bytecode) if method.code else 0
            if method.name == "<clinit>" or size > self._options.largest_optimized:
                return False
            self._run(stages, linked, Tier.OPT)
        except Exception as error:
            cause = error.cause if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            _report(f"lowerdeck: warning: OPT failed on {method}, which stays in JET: {cause}")
            return False
        return True

    def _run(self, stages: Sequence[Stage], linked: Linked, tier: Tier) -> None:
        method, options = linked.method, self._options
        name = f"{method.owner.name.replace('/', '.')}.{method.name}"
        dump = any(fnmatchcase(name, pattern) for pattern in options.dump)
        job = Compilation(linked, tier, self._linker, self._profile, options, dump)
        start = time.thread_time()
        if pipelines.run(stages, job) is Status.CONTINUE and options.log and method.code:
            spent = 1000 * (time.thread_time() - start)
            sizes = f"{len(method.code.bytecode)} -> {job.size} bytes"
            _report(f"[{tier.name}] {method} {sizes} in {spent:.2f} ms")
