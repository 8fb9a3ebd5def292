"""Takes the runtime's calls: for a method's first code, for faster code, and for answers.

They come from Java's threads, which count as stopped meanwhile. No exception may leave such a call.
The cache is tried first, and the compilers are imported only if it falls short.
"""

import ctypes
import os
import threading
import time
from collections.abc import Callable
from hashlib import sha256
from typing import TYPE_CHECKING

from .backlog import Backlog
from .installing import Installer, Spot
from .ledger import Account, Ledger
from .linker import Linker
from .log import report_exception
from .native import Answerer, Compiler
from .options import Mode, Options, Tier
from .restoring import Restorer

if TYPE_CHECKING:
    from .compilers import Compilers
    from .questions import Oracle

_OVERTIME = 0.5
"""The CPU seconds that OPT gets after a later run's end. What is left goes to the next run."""
_LONGEST_WAIT = 2.0
"""In seconds, however busy the machine is."""
_POLLING_INTERVAL = 0.01
_NO_ALARM = 0
_SIGNALLED = (129, 130, 143)
"""The exit statuses after SIGHUP, SIGINT and SIGTERM."""


def _account(spot: Spot) -> Account:
    return str(spot.tally.linked), spot.loop


class Tiers:
    def __init__(self, linker: Linker, options: Options) -> None:
        self._linker = linker
        self._options = options
        self._installer = Installer(linker, options)
        self._restorer = Restorer(self._installer, options)
        self._ledger = Ledger(linker.classes.saved)
        self._started_compilers: Compilers | None = None
        self._started_oracle: Oracle | None = None
        self._batch_lock = threading.Lock()
        self._exit_lock = threading.Lock()
        self._caught_up = threading.Event()
        self._backlog = Backlog(self._consider, lambda spot: self._ledger.last_loss(_account(spot)))
        self._considered: dict[Spot, None] = {}
        self.last_actions: list[Callable[[], None]] = []
        # C keeps only the addresses of these.
        self._callbacks = [*map(Compiler, (self._on_first_call, self._on_hot, self.shut_down))]
        self._answerer = Answerer(self._on_question)
        linker.runtime.quick.ld_set_compiler(self._callbacks[0])
        linker.runtime.quick.ld_set_oracle(self._answerer)
        linker.runtime.quick.ld_set_halter(self._callbacks[2])
        self._has_queue = not options.batch and options.mode is not Mode.JET
        if options.batch:
            linker.runtime.quick.ld_set_batch_optimizer(self._callbacks[1])
        elif self._has_queue:
            threading.Thread(target=self._serve, name="lowerdeck alarms", daemon=True).start()
            threading.Thread(target=self._backlog.work, name="lowerdeck OPT", daemon=True).start()

    def begin_program(self, main_class: str, arguments: list[str]) -> None:
        self._restorer.command = sha256(ascii((main_class, arguments)).encode()).digest()[:8]
        self._ledger = Ledger(self._linker.classes.saved, main_class, self._restorer.command)

    def shut_down(self, status: int) -> int:
        """Stop Java's threads for good, and leave to later runs what this one has made."""
        try:
            with self._exit_lock:
                self._linker.runtime.quick.ld_freeze()
                may_wait = self._ledger.has_earlier_runs and status not in _SIGNALLED
                if may_wait and self._has_queue:
                    self._let_opt_finish()
                self._ledger.close(is_cut_short=not self._backlog.is_idle.is_set())
                self._linker.classes.save()
                while self.last_actions:
                    self.last_actions.pop()()
        except BaseException:
            report_exception()
        return 0

    def _let_opt_finish(self) -> None:
        spent, late = time.process_time() + _OVERTIME, time.monotonic() + _LONGEST_WAIT

        def wait_for(event: threading.Event) -> None:
            while time.process_time() < spent and time.monotonic() < late:
                if event.wait(_POLLING_INTERVAL):
                    return

        self._linker.runtime.quick.ld_request(_NO_ALARM)
        wait_for(self._caught_up)
        if not self._ledger.has_planned:
            wait_for(self._backlog.is_idle)
        if self._ledger.has_planned:
            # With OPT loaded, more may pay than did when its alarm last rang.
            self._backlog.add([*self._considered])
            wait_for(self._backlog.is_idle)
        if time.process_time() >= spent:
            self._ledger.note_out_of_time()

    def _compilers(self) -> "Compilers":
        if self._started_compilers is None:
            from .compilers import Compilers

            with self._linker.lock:
                self._started_compilers = self._started_compilers or Compilers(
                    self._installer, self._restorer, self._options, self._oracle
                )
        return self._started_compilers

    def _oracle(self) -> "Oracle":
        if self._started_oracle is None:
            from .questions import Oracle  # Most programs ask nothing.

            with self._linker.lock:
                self._started_oracle = self._started_oracle or Oracle(self._linker)
        return self._started_oracle

    def _on_first_call(self, number: int) -> int:
        try:
            linked = self._linker.methods[number]
            if linked.tier is Tier.STUB and not self._restorer.first_code(linked):
                self._compilers().compile_first(linked)
            return linked.address
        except BaseException:
            report_exception()
            return 0

    def _on_question(self, address: int, size: int) -> int:
        try:
            return self._oracle().answer(ctypes.string_at(address, size))
        except BaseException:  # Any answer would be a wrong one.
            report_exception()
            os._exit(1)

    def _serve(self) -> None:
        try:
            while (alarm := self._linker.runtime.waiting.ld_next_hot(True)) != _NO_ALARM:
                self._on_hot(alarm)
        finally:
            self._caught_up.set()

    def _consider(self, spot: Spot) -> None:
        self._compilers().consider(spot, self._ledger)

    def _on_hot(self, alarm: int) -> int:
        spot = tally, loop = self._installer.spots[alarm]
        with self._batch_lock:
            if loop is None:
                is_outdated = tally.linked.tier is Tier.OPT
            else:
                is_outdated = (
                    loop in tally.loops and alarm == tally.start + tally.counters.loops[loop]
                )
            if is_outdated or self._restorer.hot_code(tally):
                return 0
            if self._options.is_eager or self._ledger.calls_for_thought(_account(spot)):
                self._considered[spot] = None
                if self._options.batch:
                    self._consider(spot)
                else:
                    self._backlog.add([spot])
        return 0
