"""The base of our patterns, and sets of patterns that are indexed by the ops they apply to."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from inspect import isabstract
from typing import Any, ClassVar

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ..dialects.interfaces import Inexpressible, Operator, operator_of
from ..ir import block_of
from .monitor import current_monitor
from .rewriter import Rewriter, made_current
from .shapes import Shape, shape_fields, shape_of

KNOWN_NAMES: set[str] = set()
"""Of each pattern class and rule that has been defined."""


class Pattern(RewritePattern):
    """A `RewritePattern` that says which ops it is for, and edits with our `Rewriter`.

    It runs under our driver and under xDSL's `PatternRewriteWalker` alike. Each application must
    leave right code, since `--max-rewrites` may make it the last. It makes its new ops before it
    changes old ones, so that if one is `Inexpressible`, the others can be taken back.
    """

    name: str
    """What `--stats` shows and `--disable-pattern` takes: by default, the name of the class."""
    roots: ClassVar[tuple[type[Operation], ...]] = (Operation,)
    """The classes of the ops that it is tried on."""
    root_operators: ClassVar[Collection[Operator]] = ()
    """If it has any, it is tried only on the ops that compute one of these."""
    mir_opcodes: Collection[str] = ()
    """If it has any, it is tried only on machine instructions with these names in LLVM."""
    is_required: ClassVar[bool] = False
    """No right code comes out without it, as with a lowering. So it cannot be switched off."""
    edits_whole_module: ClassVar[bool] = True
    """If it fires on a module, nothing that was kept of any function is trusted any more."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = vars(cls).get("name", cls.__name__)
        if not isabstract(cls):
            KNOWN_NAMES.add(cls.name)

    @abstractmethod
    def rewrite(self, op: Any, rewriter: Rewriter, /) -> None:
        """Change `op`, which is of an accepted class and a fitting shape, or do nothing."""

    def accepts(self, op_class: type[Operation]) -> bool:
        """Override this to choose by op interfaces in place of `roots`."""
        return not _ancestry(op_class).isdisjoint(self.roots)

    def fits(self, shape: Shape) -> bool:
        """Override this to be tried only on ops whose operands come from certain others."""
        return not self.root_operators or shape.operator in self.root_operators

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not (self.accepts(type(op)) and self.fits(shape_of(op)) and _has_opcode(op, self)):
            return
        if (monitor := current_monitor()) is not None and not monitor.allows(self):
            return
        if monitor is not None and monitor.observer is not None:
            monitor.observer.visit(op)
        with made_current(Rewriter(rewriter)) as ours:
            ours.operation_removal_handler.insert(0, _drop_erased_operands)
            ours.start(op)
            try:
                self.rewrite(op, ours)
            except Inexpressible as obstacle:
                ours.take_back(obstacle)
        if ours.has_done_action:
            rewriter.has_done_action = True
            if monitor is not None:
                monitor.record(self)


@lru_cache(maxsize=4096)
def _ancestry(op_class: type) -> frozenset[type]:
    """`issubclass` is slow on xDSL's ops, which are abstract base classes."""
    return frozenset(op_class.__mro__)


def _has_opcode(op: Operation, pattern: Pattern) -> bool:
    return not pattern.mir_opcodes or getattr(op, "mir_name", None) in pattern.mir_opcodes


def _drop_erased_operands(op: Operation) -> None:
    """xDSL's walker revisits the ops that fed an erased one, and takes them all to be there."""
    if any(block_of(value) is None for value in op.operands):
        op.operands = [value for value in op.operands if block_of(value) is not None]


class _Foreign(Pattern):
    """Any other `RewritePattern`, which is tried on every op."""

    def __init__(self, pattern: RewritePattern) -> None:
        if isinstance(pattern, type):
            raise TypeError(f"{pattern.__name__} is a class of patterns; give an instance of it")
        self.pattern = pattern
        self.name = type(pattern).__name__
        KNOWN_NAMES.add(self.name)

    def rewrite(self, op: Operation, rewriter: Rewriter, /) -> None:
        self.pattern.match_and_rewrite(op, rewriter)


def _as_pattern(pattern: Any) -> Pattern:
    return pattern if Pattern in _ancestry(type(pattern)) else _Foreign(pattern)


class _OnOpcodes(Pattern):
    """A pattern with `mir_opcodes`. One op class serves many, so the index cannot tell."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        vars(self).update(name=pattern.name, is_required=pattern.is_required)

    def fits(self, shape: Shape) -> bool:
        return self.pattern.fits(shape)

    def rewrite(self, op: Operation, rewriter: Rewriter, /) -> None:
        if _has_opcode(op, self.pattern):
            self.pattern.rewrite(op, rewriter)


def _takes_any_op(pattern: Pattern) -> bool:
    cls = type(pattern)
    chooses = cls.accepts is not Pattern.accepts or cls.fits is not Pattern.fits
    is_narrowed = pattern.mir_opcodes or pattern.root_operators
    return not chooses and not is_narrowed and Operation in pattern.roots


class _ForClass:
    """The patterns that accept one class of ops."""

    __slots__ = ("accepted", "fitting", "key")

    def __init__(self, accepted: list[Pattern]) -> None:
        self.accepted = [_OnOpcodes(each) if each.mir_opcodes else each for each in accepted]
        self.key: Callable[[Operation], object] | None = None
        """As much of an op's shape as they look at."""
        if any(type(pattern).fits is not Pattern.fits for pattern in accepted):
            self.key = shape_fields
        elif any(pattern.root_operators for pattern in accepted):
            self.key = operator_of
        self.fitting: dict[object, list[Pattern]] = {}


class PatternSet(RewritePattern):
    """Patterns in order, of which the first that changes an op wins.

    It remembers which of them suit each class and shape of op, so keep a large set and reuse it.
    """

    def __init__(self, patterns: Iterable[RewritePattern]) -> None:
        self.patterns = [*map(_as_pattern, patterns)]
        self.unwanted: set[type] = set()
        """The classes met so far that no pattern accepts."""
        self._by_class: dict[type, _ForClass] = {}
        self._takes_any_op = all(map(_takes_any_op, self.patterns))

    def candidates(self, op: Operation) -> Sequence[Pattern]:
        if self._takes_any_op:
            return self.patterns
        entry = self._by_class.get(type(op)) or self._index(type(op))
        if entry.key is None:
            return entry.accepted
        if (fitting := entry.fitting.get(key := entry.key(op))) is None:
            shape = shape_of(op)
            fitting = entry.fitting[key] = [each for each in entry.accepted if each.fits(shape)]
        return fitting

    def accepting(self, op_class: type[Operation]) -> Sequence[Pattern]:
        return (self._by_class.get(op_class) or self._index(op_class)).accepted

    def _index(self, op_class: type[Operation]) -> _ForClass:
        entry = _ForClass([pattern for pattern in self.patterns if pattern.accepts(op_class)])
        if not entry.accepted:
            self.unwanted.add(op_class)
        self._by_class[op_class] = entry
        return entry

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for pattern in self.candidates(op):
            pattern.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                return
