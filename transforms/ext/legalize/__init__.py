"""Takes any `llvm` and `ext` IR to the subset that the optimiser and the back ends handle."""

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute

from ....analysis.cfg import ops_in
from ....analysis.contents import contents_of, has_vectors, ops_among, ops_on_vectors
from ....diagnostics.ir import error_at, placed_at
from ....dialects.ext import abi
from ....dialects.ext.lanes import is_plain_vector, is_vector
from ....rewriting import Pattern, PatternPass, PatternSet, apply_once
from ....rewriting.passes import late_patterns
from ..library import Library
from ..vectors import spellings
from . import foreign
from .parts import is_legal

_VECTOR_SPELLINGS = PatternSet([pattern() for pattern in spellings.PATTERNS])


def _all_patterns() -> list[type[Pattern]]:
    from .. import halves, invokes
    from ..vectors import splitting as lanes
    from . import splitting

    return [
        foreign.FindThreadLocals,
        *invokes.PATTERNS,
        *halves.PATTERNS,
        *foreign.RESPELLINGS,
        *spellings.PATTERNS,
        lanes.CarryUnusualLanes,
        *lanes.PATTERNS,
        *splitting.PATTERNS,
    ]


class LegalizePass(PatternPass):
    """Leave only integers of 1, 8, 16, 32 and 64 bits, `f32`, `f64`, pointers and vectors of those.

    Other integers and aggregates are split into such parts. A struct stays only where a function
    returns several registers. xDSL's `llvm.intr` ops become `ext.intrinsic` or calls to the C
    library. `f16` and `bf16` are computed with in `f32`. Any other type is refused.
    """

    name = "ext-legalize"
    patterns = late_patterns(_all_patterns)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        stated, library = op.attributes.get(abi.TRIPLE), Library(op)
        triple = stated.data if isinstance(stated, StringAttr) else ""
        variables = (each for each in op.ops if type(each) is llvm.GlobalOp)
        if names := {each.sym_name.data for each in variables if each.thread_local_ is not None}:
            apply_once([foreign.FindThreadLocals(names)], list(op.walk()))
        respellings = PatternSet(foreign.respellings(library))
        for function in [each for each in op.ops if type(each) is llvm.FuncOp]:
            census, type_ = contents_of(function), function.function_type
            types = (*census.types, *type_.inputs.data, type_.output)
            if any(map(_needs_work, types)) or not census.op_classes.isdisjoint(foreign.REFUSED):
                with placed_at(function):
                    _legalize(function, respellings, library, triple)
            elif not census.op_classes.isdisjoint(foreign.CANDIDATES):
                with placed_at(function):
                    _respell(function, respellings)


def _legalize(
    function: llvm.FuncOp, respellings: PatternSet, library: Library, triple: str
) -> None:
    from ..halves import remove_halves  # Most programs need none of these.
    from ..invokes import invokes_as_calls

    with invokes_as_calls(function, _needs_work):
        if uses_vectors := has_vectors(function):
            apply_once(_VECTOR_SPELLINGS, ops_on_vectors(function))
        remove_halves(function)
        is_legal_already = _has_only_legal_types(function)
        _respell(function, respellings)
        if uses_vectors and not is_legal_already:
            from ..vectors.splitting import split_unusual_lanes

            split_unusual_lanes(function, library)
        if not is_legal_already:
            from .splitting import split_values

            split_values(function, library, triple)


def _respell(function: llvm.FuncOp, respellings: PatternSet) -> None:
    candidates = ops_among(function, foreign.CANDIDATES)
    apply_once(respellings, [*filter(foreign.may_need_respelling, candidates)])


def _needs_work(type_: Attribute) -> bool:
    return is_vector(type_) or not is_legal(type_)


def _has_only_legal_types(function: llvm.FuncOp) -> bool:
    """Raises an error for the ops that cannot be made legal."""
    signature = (*function.function_type.inputs.data, function.function_type.output)
    census = contents_of(function)
    is_supported = census.op_classes.isdisjoint(foreign.REFUSED)
    if is_supported and all(map(is_legal, (*signature, *census.types))):
        return True
    arguments = (each.type for block in function.body.blocks for each in block.args)
    is_clean = all(map(is_legal, (*signature, *arguments)))
    for op in ops_in(function.body):
        for result in op.results:
            if is_vector(result.type) and not is_plain_vector(result.type):
                raise error_at(op, f"values of the type {result.type} are not supported")
            if not is_legal(result.type):
                is_clean = False
        if type(op) in foreign.REFUSED:
            raise error_at(op, f"'{op.name}' is not supported")
    return is_clean
