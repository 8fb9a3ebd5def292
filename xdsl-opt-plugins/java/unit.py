"""One method's assembly, with what it needs of the program and what it assumes about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects import hir
from ...frontends.java.classes import ClassFile, MemberRef, Method
from ...frontends.java.program import Program
from ...frontends.java.uses import Use
from ...transforms.hir.lower import LowerPass
from ...transforms.hir.pipeline import method_passes, translated
from ...transforms.insertion import Insertion, inserted_passes, with_insertions
from ...transforms.pipeline import single_passes
from ..names import new_context
from ..running import emit, run_passes

Question = tuple[str | int, ...]
"""The name of one of `Program`'s methods, and its arguments by name."""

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
    assumptions: Sequence[tuple[Question, str]]
    """All that the code took from the rest of the program. It is right wherever these hold."""


def answer(program: Program, question: Question) -> object:
    """What the program says, or a `LinkageError`."""
    load = program.hierarchy.load
    match question:
        case ("few_instances", str(cls), int(most)):
            return program.few_instances(load(cls), most)
        case ("only_target", str(cls), str(name)) if method := program.method(name):
            return program.only_target(load(cls), method)
        case ("likely_classes", str(cls), str(name), str(caller), int(offset)):
            method = program.method(name)
            return method and program.likely_classes(load(cls), method, caller, offset)
        case _:
            return NotImplemented


class _Recorder(Program):
    """A program that notes what it is asked."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.hierarchy, program.layout)
        self.flow = program.flow
        self.initialized_late = program.initialized_late
        self._program = program
        self.answers: dict[Question, object] = {}

    def _ask(self, *question: str | int) -> Any:
        if question not in self.answers:
            self.answers[question] = answer(self._program, question)
        return self.answers[question]

    def few_instances(self, cls: ClassFile, most: int) -> Sequence[ClassFile] | None:
        return self._ask("few_instances", cls.name, most)

    def only_target(self, cls: ClassFile, method: Method) -> Method | None:
        return self._ask("only_target", cls.name, str(method))

    def likely_classes(
        self, cls: ClassFile, method: Method, caller: str, offset: int
    ) -> Sequence[ClassFile]:
        return self._ask("likely_classes", cls.name, str(method), caller, offset)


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
    program, ctx = _Recorder(whole), new_context()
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
        warnings = [_warning(whole, method, op) for op in ops if type(op) is hir.LinkageErrorOp]
        run([passes[split]])
        symbols = sorted({op.subject for op in _ops(module)} - {""})
        run(passes[split + 1 :])
        assembly = emit(ctx, module, "lir-asm")
    except Error as error:
        raise method.error(error.cause) from None
    assumptions = [(question, repr(given)) for question, given in program.answers.items()]
    return Unit(
        str(method), optimize, assembly, [*dict.fromkeys(uses)], symbols, warnings, assumptions
    )
