"""Decides which compiler a method gets, and when.

The runtime calls in here from Java's threads, which count as stopped meanwhile. No exception may
leave such a call: a method that cannot be compiled gets code that throws.
"""

import ctypes
import os
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ..diagnostics import Error
from ..frontends.java.classes import Method
from ..frontends.java.classpath import find_jdk
from ..frontends.java.errors import LinkageError, dotted
from ..frontends.java.metadata import missing_code
from . import pipelines
from .jni import JdkNatives
from .linker import Linked, Linker
from .loading import RunningHierarchy, format_error
from .native import Answerer, Compiler
from .options import Mode, Options, Tier
from .pipelines import Compilation, Stage, Status
from .profile import Counts, RunningProfile

if TYPE_CHECKING:
    from ..frontends.java.loop_region import LoopRegion
    from .planner import Planner
    from .questions import Oracle


def _report(text: str) -> None:
    sys.stderr.write(text + "\n")
    sys.stderr.flush()


def _linkage_error(method: Method, error: Error) -> LinkageError:
    """A fault in the method's own code, or in a class file that it refers to."""
    if error.cause.startswith(str(method)):
        return LinkageError("VerifyError", error.cause)
    return format_error(error)


class Tiers:
    def __init__(self, linker: Linker, hierarchy: RunningHierarchy, options: Options) -> None:
        self._linker = linker
        self._hierarchy = hierarchy
        self._started_oracle: Oracle | None = None
        self._options = options
        self._profile = RunningProfile(linker, options)
        self._jdk_natives = JdkNatives(linker, options.jdk or find_jdk())
        self._planner: Planner | None = None
        self._batch_lock = threading.Lock()
        # C keeps only the addresses of these.
        self._callbacks = Compiler(self._on_first_call), Compiler(self._on_hot)
        self._answerer = Answerer(self._on_question)
        linker.runtime.quick.ld_set_compiler(self._callbacks[0])
        linker.runtime.quick.ld_set_oracle(self._answerer)
        if options.batch:
            linker.runtime.quick.ld_set_batch_optimizer(self._callbacks[1])
        elif options.mode is not Mode.JET:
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

    def _oracle(self) -> "Oracle":
        if self._started_oracle is None:
            from .questions import Oracle  # Most programs ask nothing.

            with self._linker.lock:
                self._started_oracle = self._started_oracle or Oracle(self._linker, self._hierarchy)
        return self._started_oracle

    def _on_question(self, address: int, size: int) -> int:
        try:
            return self._oracle().answer(ctypes.string_at(address, size))
        except BaseException:  # Any answer would be a wrong one.
            _report(traceback.format_exc())
            os._exit(1)

    def _compile_first(self, linked: Linked) -> None:
        method = linked.method
        if method.read_code is None:
            return self._stand_in(linked)
        try:
            if method.owner.resolver:
                self._oracle().name_spaces.prepare(method)
        except LinkageError as error:
            return self._stand_in(linked, error)
        except Error as error:
            return self._stand_in(linked, _linkage_error(method, error))
        if self._options.mode is Mode.OPT and self._options.allows_optimizing(method):
            if self._optimize(linked, pipelines.OPT_ON_FIRST_CALL):
                return
        try:
            self._run(pipelines.JET, linked, Tier.JET)
        except Error as error:
            self._stand_in(linked, _linkage_error(method, error))

    def _stand_in(self, linked: Linked, error: LinkageError | None = None) -> None:
        """Install a native method's routine, or else code that throws."""
        linker, method = self._linker, linked.method
        with linker.lock:
            code = error or missing_code(method)
            if method.is_native:
                code = linker.native(method) or self._jdk_natives.bind(method)
            address = linker.thrower(code) if isinstance(code, LinkageError) else code
            linker.install(linked, address, Tier.OPT)

    def _serve(self) -> None:
        while True:
            self._on_hot(self._linker.runtime.waiting.ld_next_hot(True))

    def _on_hot(self, alarm: int) -> int:
        from .planner import Planner  # In a short run, no alarm rings.

        profile = self._profile
        spot = profile.spots[alarm]
        with self._batch_lock:
            self._planner = self._planner or Planner(self._options)
            counters = profile.counters[spot.method]
            if plan := self._planner.plan(spot, Counts(counters)):
                with self._linker.lock:
                    linked = self._linker.method(spot.method)
                self._optimize(linked, pipelines.OSR if plan.region else pipelines.OPT, plan.region)
                self._planner.note_done(spot.method, plan, Counts(counters))
        return 0

    def _optimize(
        self, linked: Linked, stages: Sequence[Stage], region: "LoopRegion | None" = None
    ) -> bool:
        """Whether there now is OPT's code. If not, JET's serves."""
        self._profile.refresh()
        try:
            self._run(stages, linked, Tier.OPT, region)
        except Exception as error:
            cause = error.cause if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            subject = f"a loop of {linked.method}" if region else linked.method
            _report(f"lowerdeck: warning: OPT failed on {subject}, which stays in JET: {cause}")
            return False
        return True

    def _run(
        self,
        stages: Sequence[Stage],
        linked: Linked,
        tier: Tier,
        region: "LoopRegion | None" = None,
    ) -> None:
        method, options = linked.method, self._options
        name = f"{dotted(method.owner)}.{method.name}"
        dump = any(fnmatchcase(name, pattern) for pattern in options.dump)
        job = Compilation(linked, tier, self._linker, self._profile, options, dump, region)
        start = time.thread_time()
        if pipelines.run(stages, job) is Status.CONTINUE and options.log and method.code:
            spent = 1000 * (time.thread_time() - start)
            if region is None:
                subject = f"[{tier.name}] {method} {len(method.code.bytecode)}"
            else:
                subject = f"[OSR] {method}@{region.header.offset} {region.size}"
            _report(f"{subject} -> {job.size} bytes in {spent:.2f} ms")
