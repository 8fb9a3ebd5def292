"""The patterns of `sextw-removal`. Each is tried on an extension, and is right on its own.

Four remove the extension. The others change only bits that nobody reads, so that one of those
four will find it needless.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field

from xdsl.ir import Operation, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from ...analysis.rv.extended import is_undefined
from ...rewriting import Pattern, Rewriter
from .analyses import Analyses, AnalysisCache
from .extensions import Extension, may_be_extension, may_be_sext_w
from .hoisting import extend_after_definition
from .machine_unit import define_as_zero
from .remarks import Remarks
from .unit import erase_unused_parts

_UNSIGNED_COMPARISONS = ("beq", "bne", "bltu", "bgeu", "sltu", "sltiu")


@dataclass(eq=False, repr=False)
class ExtensionPattern(Pattern):
    """A pattern that is handed an extension, and analyses that are true of the code as it is."""

    cache: AnalysisCache
    remarks: Remarks | None = None

    @abstractmethod
    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None: ...

    def accepts(self, op_class: type[Operation]) -> bool:
        return may_be_sext_w(op_class)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        self.cache.listen_to(rewriter)  # xDSL's walker shares it with the patterns beside us.
        super().match_and_rewrite(op, rewriter)

    def rewrite(self, op: Operation, rewriter: Rewriter, /) -> None:
        self.cache.listen_to(rewriter)
        with self.cache.lent_to(self) as analyses:
            if (extension := analyses.view.extension_at(op)) is not None:
                self.rewrite_extension(extension, analyses, rewriter)

    def remove(
        self, extension: Extension, reason: str, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        if self.remarks is not None:
            self.remarks.removed(extension, reason)
        operands = list(extension.op.operands)
        analyses.unit.bypass(extension, rewriter)
        erase_unused_parts(operands, analyses.code, rewriter)


@dataclass(eq=False, repr=False)
class RemoveUnreadExtension(ExtensionPattern):
    """Removes an extension whose users read none of the bits that it sets."""

    only_sext_w: bool = True

    def accepts(self, op_class: type[Operation]) -> bool:
        return may_be_sext_w(op_class) if self.only_sext_w else may_be_extension(op_class)

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        if extension.result is None:
            return
        bits = analyses.demand[extension.result]
        if bits <= extension.width + extension.shift:
            self.remove(extension, f"its users read only the low {bits} bits", analyses, rewriter)


@dataclass(eq=False, repr=False)
class RemoveExtensionOfSmallValue(ExtensionPattern):
    """Removes an extension whose source lies in the range that it leaves as it is."""

    only_sext_w: bool = True

    def accepts(self, op_class: type[Operation]) -> bool:
        return may_be_sext_w(op_class) if self.only_sext_w else may_be_extension(op_class)

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        source = analyses.values.at(extension.source, extension.op.parent).range
        least, most = extension.bounds
        if least <= source.low and source.high <= most:
            reason = f"its source lies between {source.low} and {source.high}"
            self.remove(extension, reason, analyses, rewriter)


@dataclass(eq=False, repr=False)
class RemoveSextOfExtendedValue(ExtensionPattern):
    """Removes a `sext.w` whose source is extended: by its opcode, its own sources or the ABI."""

    use_ranges: bool = False

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        obstacles = analyses.obstacles_with_ranges if self.use_ranges else analyses.obstacles
        if not obstacles[extension.source]:
            self.remove(extension, "its source is extended", analyses, rewriter)


class RemoveSextBeforeUnsignedCompare(ExtensionPattern):
    """Removes the `sext.w` of a zero-extended word that is only compared with small numbers.

    With bit 31 set, the word is above any number under 2³¹, whichever way it is extended.
    """

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        result = extension.result
        if result is None or analyses.code.escapes(result):
            return
        source = analyses.values.at(extension.source, extension.op.parent).range
        if source.low < 0 or source.high >= 1 << 32:
            return
        uses = (use for use in result.uses if not analyses.code.is_debug(use))
        if all(self._compares_with_small_number(use, analyses) for use in uses):
            reason = "its source is zero-extended, and compares the same"
            self.remove(extension, reason, analyses, rewriter)

    @staticmethod
    def _compares_with_small_number(use: Use, analyses: Analyses) -> bool:
        user = analyses.code.decode(use.operation)
        if user is None or user.name not in _UNSIGNED_COMPARISONS:
            return False
        if (side := user.position_of(use)) is None:
            return False
        other = analyses.values.at(user.sources[1 - side], user.op.parent).range
        return other.low >= 0 and other.high < 1 << 31


@dataclass(eq=False, repr=False)
class NarrowToWordForms(ExtensionPattern):
    """Turns `add` into `addw`, and the like, where that makes the source of a `sext.w` extended.

    It leaves the `sext.w` to a pattern with fresh analyses, since narrowing can falsify a range.
    """

    use_ranges: bool = False

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        plan = analyses.narrowing_with_ranges if self.use_ranges else analyses.narrowing
        for op, name in plan.pop(extension.op, {}).items():
            if self.remarks is not None:
                self.remarks.narrowed(extension, op, name)
            analyses.unit.narrow(op, name, rewriter)


class ZeroUndefinedValue(ExtensionPattern):
    """Makes an undefined value zero, where that helps to make the source of a `sext.w` extended."""

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        for value in analyses.hoisting.get(extension.op, ()):
            if is_undefined(value) and value.uses:
                define_as_zero(value, rewriter)


@dataclass(eq=False, repr=False)
class ExtendAtDefinition(ExtensionPattern):
    """Extends a value where it is defined, if that makes several `sext.w` further on needless."""

    _done: set[SSAValue] = field(default_factory=set[SSAValue], init=False)
    """Nobody reads what the new `sext.w` sets until the others go, so it may be removed again."""

    def rewrite_extension(
        self, extension: Extension, analyses: Analyses, rewriter: Rewriter
    ) -> None:
        for value in analyses.hoisting.get(extension.op, ()):
            if not is_undefined(value) and value not in self._done:
                self._done.add(value)
                uses = [use for use in value.uses if analyses.demand.through(use) <= 32]
                real_uses = [use for use in uses if not analyses.code.is_debug(use)]
                extend_after_definition(value, real_uses, rewriter)
