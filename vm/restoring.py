"""Installs the code that earlier runs have compiled.

OPT's code assumes that the classes are initialised which were when it was made, and at a method's
first call few are. So it waits for the method's first alarm. That also leaves a profile for OPT.
"""

from __future__ import annotations

import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ..frontends.java.assumptions import Question
from .compiled import RECEIVER_SAMPLES, LoopCode, MethodCode
from .installing import Installer, Tally
from .linker import Linked
from .log import log_code
from .options import Mode, Options, Tier

GUESSED = "guessed"
"""The topic of a guess at a call's receivers. The answer has the command, and their classes."""


class Restorer:
    def __init__(self, installer: Installer, options: Options) -> None:
        self._installer = installer
        self._linker = installer.linker
        self._saved = installer.linker.classes.saved
        self._options = options
        self._saved.judges[GUESSED] = self._is_fair_guess
        self.command = b""
        """A digest of the main class's name and the arguments."""

    def native_name(self, linked: Linked) -> Hashable:
        return "native", linked.owner, *linked.key

    def method_name(self, linked: Linked, tier: Tier) -> Hashable:
        """Each mode has JET's code of its own: `-Xopt` only for what OPT does not take."""
        setting = self._options.mode.value if tier is Tier.JET else self._flags
        return setting, linked.owner, *linked.key

    def loop_name(self, tally: Tally, header: int) -> Hashable:
        return self.method_name(tally.linked, Tier.OPT), tally.code_digest, header

    @cached_property
    def _flags(self) -> str:
        """All options but those that are known to leave OPT's code alone."""
        from ..runtime.march import detect

        options = self._options
        march = detect("x86_64").name if options.march == "native" else options.march
        plain = replace(options, heap_limit=0, stack_size=0, stress=0, log=False, jdk=None)
        return repr(replace(plain, march=march))

    def first_code(self, linked: Linked) -> bool:
        """For a method's first call. Gives whether there now is code."""
        if not self._saved.is_on:
            return False
        is_optimized = self._options.mode is Mode.OPT and self._method(linked, Tier.OPT)
        return is_optimized or self._method(linked, Tier.JET) or self._native(linked)

    def hot_code(self, tally: Tally) -> bool:
        """For an alarm. Gives whether any code is new."""
        if not self._saved.is_on:
            return False
        loops = [self._loop(tally, header) for header in tally.counters.loops]
        return (tally.linked.tier is Tier.JET and self._method(tally.linked, Tier.OPT)) or any(
            loops
        )

    def _method(self, linked: Linked, tier: Tier) -> bool:
        start = time.thread_time() if self._options.log else 0
        code: MethodCode | None = self._saved.find(linked.owner, self.method_name(linked, tier))
        if code is None:
            return False
        with self._linker.lock:
            if linked.tier < tier:
                self._installer.install_method(linked, code, tier)
                if self._options.log:
                    log_code(linked, tier, code, start, is_cached=True)
        return True

    def _loop(self, tally: Tally, header: int) -> bool:
        start, linked = time.thread_time(), tally.linked
        code: LoopCode | None = self._saved.find(linked.owner, self.loop_name(tally, header))
        if code is None or not code.blocks > tally.loops.get(header, frozenset()):
            return False
        with self._linker.lock:
            self._installer.install_loop(tally, code)
        if self._options.log:
            log_code(linked, Tier.OPT, code, start, is_cached=True)
        return True

    def _native(self, linked: Linked) -> bool:
        if (native := self._saved.find(linked.owner, self.native_name(linked))) is None:
            return False
        with self._linker.lock, suppress(OSError):  # `Compilers` makes an exception of it.
            return self._installer.install_native(linked, native)
        return False

    def _is_fair_guess(self, question: Question, answer: tuple[bytes, tuple[str, ...]]) -> bool:
        """A wrong guess only costs time, but OPT's code keeps no counts that would ever show it."""
        (_, symbol, offset), (command, guesses) = question, answer
        if command == self.command:
            return True
        seen = self._installer.receivers(self._linker.linked.get(symbol), offset)
        return (
            len(seen) < RECEIVER_SAMPLES or len(set(seen)) > 2 or not set(seen).isdisjoint(guesses)
        )
