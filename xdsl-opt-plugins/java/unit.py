"""One method's assembly, with what it needs of the program and what it assumes about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects import hir
from ...frontends.java.assumptions import Question
from ...frontends.java.classes import MemberRef, Method
from ...frontends.java.program import Program
from ...frontends.java.uses import Use
from ...frontends.java.watching import WatchedHierarchy
from ...transforms.hir.lower import LowerPass
from ...transforms.hir.pipeline import method_passes, translated
from ...transforms.insertion import Insertion, inserted_passes, with_insertions
from ...transforms.pipeline import single_passes
from ..names import new_context
from ..running import emit, run_passes
from .facts import Recorder

_USES = {
    hir.CallOp: Use.CALL,
    hir.CallVirtualOp: Use.VIRTUAL_CALL,
    hir.MathOp: Use.CALL,
    hir.ArrayCopyOp: Use.CALL,
    hir.NewOp: Use.INSTANCE,
    hir.InitializeOp: Use.INITIALIZATION,
    hir.ClassOp: Use.LITERAL,
}


@dataclass(frozen=True)
class Unit:
    """Made of plain data, so that it can be stored or sent to another process."""

    method: str
    is_optimized: bool
    assembly: str
    uses: Sequence[tuple[str, str]]
    symbols: Sequence[str]
    warnings: Sequence[str]
    questions: Sequence[Question] = ()
    """All that the code took from the program. It is right wherever these have the same answers."""


def source_place(program: Program, method: str, line: int) -> str:
    """A frame as a stack trace shows it: `a.B.m(B.java:7)`."""
    ref = MemberRef.parse(method)
    cls = program.hierarchy.find(ref.owner)
    file = (cls and cls.source_file) or "Unknown Source"
    return f"{ref.owner.replace('/', '.')}.{ref.name}({file}{f':{line}' if line >= 0 else ''})"


def _ops(module: ModuleOp) -> Iterator[hir.Op]:
    ops = (op for function in module.ops for op in ops_in(function.regions[0]))
    return (op for op in ops if isinstance(op, hir.Op))


def _warning(program: Program, method: Method, op: hir.Op) -> str:
    error, _, message = op.subject.partition(": ")
    frames = [(frame.method or str(method), frame.line) for frame in op.position.chain()]
    caller = next((frame for frame in frames if "$$" not in frame[0]), frames[0])
    return f"{source_place(program, *caller)} will throw {error.rpartition('/')[2]}: {message}"


def compile_unit(
    whole: Program,
    method: Method,
    optimize: bool,
    check: bool,
    insertions: Sequence[Insertion],
    march: str | None = None,
) -> Unit:
    hierarchy = whole.hierarchy
    assert isinstance(hierarchy, WatchedHierarchy)
    recorder = Recorder(whole, hierarchy)
    with hierarchy.watching() as reading:
        unit = _compile(recorder, method, optimize, check, insertions, march)
    return replace(unit, questions=recorder.questions(reading))


def _compile(
    program: Program,
    method: Method,
    optimize: bool,
    check: bool,
    insertions: Sequence[Insertion],
    march: str | None,
) -> Unit:
    ctx = new_context()
    module = translated(program, method, optimize)
    passes = list(single_passes(with_insertions(method_passes(optimize, check, march), insertions)))
    run = partial(
        run_passes, ctx, module, verify_each=check, verify_after=inserted_passes(insertions)
    )
    split = passes.index(LowerPass(optimize))
    try:
        run(passes[:split])
        ops = list(_ops(module))
        uses = [(_USES[type(op)].value, op.subject) for op in ops if type(op) in _USES]
        warnings = [_warning(program, method, op) for op in ops if type(op) is hir.LinkageErrorOp]
        run([passes[split]])
        symbols = sorted({op.subject for op in _ops(module)} - {""})
        run(passes[split + 1 :])
        assembly = emit(ctx, module, "lir-asm")
    except Error as error:
        raise method.error(error.cause) from None
    return Unit(str(method), optimize, assembly, [*dict.fromkeys(uses)], symbols, warnings)
