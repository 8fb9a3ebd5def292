"""Decides which compiler a method gets. One that cannot be compiled gets code that throws."""

import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ..diagnostics import Error
from ..frontends.java.classes import Method
from ..frontends.java.errors import LinkageError, dotted
from ..frontends.java.metadata import missing_code, native_routine
from . import pipelines
from .installing import Installer, Spot
from .jni import jdk_native, refusal
from .ledger import Ledger
from .linker import Linked
from .loading import format_error
from .log import log_code, report
from .options import Mode, Options, Tier
from .pipelines import Compilation, Stage, Status
from .profile import RunningProfile
from .restoring import Restorer
from .symbols import thrower_symbol

if TYPE_CHECKING:
    from ..frontends.java.loop_region import LoopRegion
    from .planner import Planner
    from .questions import Oracle


def _linkage_error(method: Method, error: Error) -> LinkageError:
    """A fault in the method's own code, or in a class file that it refers to."""
    if error.cause.startswith(str(method)):
        return LinkageError("VerifyError", error.cause)
    return format_error(error)


class Compilers:
    def __init__(
        self,
        installer: Installer,
        restorer: Restorer,
        options: Options,
        oracle: "Callable[[], Oracle]",
    ) -> None:
        self._linker = installer.linker
        self._installer = installer
        self._restorer = restorer
        self._options = options
        self._oracle = oracle
        self._profile = RunningProfile(installer, restorer)
        self._planner: Planner | None = None

    def compile_first(self, linked: Linked) -> None:
        method = linked.method
        if method.read_code is None:
            error = self._bind(linked) if method.is_native else missing_code(method)
            return self._stand_in(linked, error) if error else None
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

    def consider(self, spot: Spot, ledger: Ledger) -> None:
        """An alarm has rung. Calls come one at a time."""
        from .planner import Planner  # In a short run, no alarm rings.

        planner = self._planner = self._planner or Planner(self._options)
        linked, profile = spot.tally.linked, self._profile
        if plan := planner.plan(spot, profile.fresh_counts(spot.tally), ledger):
            ledger.note_begun((str(linked), plan.region and plan.region.header.offset))
            self._optimize(linked, pipelines.OPT, plan.region)
            planner.note_done(linked.method, plan.region, profile.fresh_counts(spot.tally))
            ledger.note_compiled(str(linked))
            self._linker.classes.save()  # The process may never end in good order.

    def _stand_in(self, linked: Linked, error: LinkageError) -> None:
        """Install code that throws."""
        linker = self._linker
        with linker.lock:
            linker.install(linked, linker.address(thrower_symbol(error)), Tier.OPT)

    def _bind(self, linked: Linked) -> LinkageError | None:
        """Install a native method's function, or give what a call throws."""
        linker, method = self._linker, linked.method
        routine = native_routine(method)
        native = routine if routine and linker.runtime.routine(routine) else jdk_native(method)
        if native is None or isinstance(native, LinkageError):
            return native or missing_code(method)
        linker.classes.make(linked.owner, self._restorer.native_name(linked), lambda: native)
        try:
            with linker.lock:
                return (
                    None if self._installer.install_native(linked, native) else missing_code(method)
                )
        except OSError as fault:
            return refusal(method, str(fault))

    def _optimize(
        self, linked: Linked, stages: Sequence[Stage], region: "LoopRegion | None" = None
    ) -> bool:
        """Whether there now is OPT's code. If not, JET's serves."""
        self._profile.refresh()
        try:
            self._run(stages, linked, Tier.OPT, region)
        except Exception as error:
            cause = error.cause if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            subject = f"a loop of {linked}" if region else linked
            report(f"lowerdeck: warning: OPT failed on {subject}, which stays in JET: {cause}")
            return False
        return True

    def _run(
        self,
        stages: Sequence[Stage],
        linked: Linked,
        tier: Tier,
        region: "LoopRegion | None" = None,
    ) -> None:
        options, restorer = self._options, self._restorer
        dump = any(
            fnmatchcase(f"{dotted(linked.owner)}.{linked.key[0]}", pattern)
            for pattern in options.dump
        )
        if region is None:
            name = restorer.method_name(linked, tier)
        else:
            name = restorer.loop_name(self._installer.tallies[linked], region.header.offset)
        job = Compilation(linked, tier, self._installer, self._profile, options, name, dump, region)
        start = time.thread_time()
        if pipelines.run(stages, job) is Status.CONTINUE and options.log and job.code:
            log_code(linked, tier, job.code, start)
