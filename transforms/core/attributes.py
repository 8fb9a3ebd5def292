"""Every attribute that MLIR 22 or xDSL defines on the ops that we lower, and what becomes of it.

A property, or a name of `llvm`, `dlti` or `func`, that has no row here is refused. Any other name
is the user's own: MLIR calls those discardable, and its lowerings take no notice of them either.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

C_INTERFACE = "llvm.emit_c_interface"

FUNCTIONS = "func.func llvm.func"
"""MLIR hands the attributes of a `func.func` on to the `llvm.func` that it becomes."""
CALLS = "func.call func.call_indirect llvm.call"
ACCESSES = "llvm.load llvm.store"
MODULE, GLOBAL = "builtin.module", "llvm.mlir.global"
PARAMETER = "parameter"
"""Stands for the op in rows about the entries of `arg_attrs` and `res_attrs`."""
PASSTHROUGH = "passthrough"
"""Likewise for the entries of `passthrough`, which are LLVM's own function attributes."""


@dataclass(frozen=True)
class Row:
    """Both lists are separated by spaces, and may hold `*`."""

    ops: str
    names: str
    reason: str = ""

    def covers(self, op: str, name: str) -> bool:
        return _is_among(op, self.ops) and _is_among(name, self.names)


KEPT = (
    Row("*", "ext.* operandSegmentSizes"),
    Row(MODULE, "llvm.target_triple llvm.data_layout llvm.module_asm dlti.dl_spec"),
    Row(f"{FUNCTIONS} {GLOBAL} memref.global", "sym_name sym_visibility alignment"),
    Row(f"{FUNCTIONS} {GLOBAL}", "linkage visibility_ section"),
    Row(f"{FUNCTIONS} {CALLS}", "arg_attrs res_attrs CConv"),
    Row(FUNCTIONS, "function_type no_inline always_inline optimize_none passthrough"),
    Row("func.func", "llvm.emit_c_interface llvm.linkage"),
    Row(CALLS, "callee var_callee_type TailCallKind op_bundle_sizes"),
    Row(PARAMETER, "llvm.signext llvm.zeroext llvm.byval llvm.sret llvm.align llvm.alignstack"),
    Row(GLOBAL, "global_type value constant thread_local_ addr_space"),
    Row("llvm.mlir.addressof", "global_name"),
    Row("*.constant", "value"),
    Row("printf.print_format", "format_str"),
    Row("llvm.call_intrinsic llvm.intr.*", "intrin op_bundle_sizes alignment"),
    Row("llvm.shufflevector", "mask"),
    Row("arith.* llvm.*", "fastmath fastmathFlags"),
    Row("arith.cmp? index.cmp llvm.?cmp", "predicate"),
    Row("arith.addi arith.subi arith.muli arith.shli llvm.*", "overflowFlags"),
    Row("arith.truncf", "roundingmode"),
    Row("llvm.*", "isExact isDisjoint nonNeg"),
    Row("llvm.alloca llvm.getelementptr", "elem_type"),
    Row("llvm.getelementptr", "rawConstantIndices inbounds"),
    Row("llvm.extractvalue llvm.insertvalue", "position"),
    Row(ACCESSES, "volatile_ ordering"),
    Row(f"{ACCESSES} llvm.alloca memref.load memref.store memref.*alloc*", "alignment"),
    Row("memref.global", "type initial_value constant"),
    Row("memref.get_global", "name"),
    Row("memref.*", "static_* reassociation permutation kind"),
    Row("vector.*", "alignment in_bounds permutation_map punctuation stringLiteral"),
    Row("vector.*", "static_position offsets sizes strides permutation mask mask_dim_sizes"),
    Row("vector.*", "kind indexing_maps iterator_types reduction_dim* inclusive fastmath"),
    Row("cf.assert", "msg"),
    Row("cf.switch", "case_values case_operand_segments"),
    Row("scf.for", "unsignedCmp"),
    Row("scf.index_switch", "cases"),
    Row("scf.forall", "static*"),
    Row("affine.*linearize_index", "static_basis"),
    Row("ptr_xdsl.*", "elem_type volatile ordering"),
    Row("affine.*", "map condition step steps reductions *BoundMap *BoundsMap *BoundsGroups"),
    Row("linalg.*", "indexing_maps strides dilations permutation dimensions dim cast kind"),
    Row("linalg.quantized_matmul", "linalg.memoized_indexing_maps"),
)
"""The code does what these ask. `requests` refuses the values for which it could not."""

_PERMITS = "It permits code that is less strict, and asks for none."
_PROMISES = "It is a promise by the author, which we need not rely on."
_HINTS = "It is a hint for speed, and changes no result."
_DESCRIBES = "It describes the program to people and tools."

DROPPED = (
    Row("math.* complex.* func.call*", "fastmath", _PERMITS),
    Row("ub.poison", "value", _DESCRIBES),
    Row(FUNCTIONS, "no_*_fp_math denormal_fp_math* fp_contract reciprocal_estimates", _PERMITS),
    Row(f"{FUNCTIONS} {GLOBAL}", "unnamed_addr dso_local", _PERMITS),
    Row("arith.*", "isExact overflowFlags", _PROMISES),
    Row("llvm.getelementptr", "noWrapFlags", _PROMISES),
    Row("memref.assume_alignment", "alignment", _PROMISES),
    Row(f"{ACCESSES} {CALLS}", "tbaa alias_scopes noalias_scopes access_groups", _PROMISES),
    Row(f"{ACCESSES} llvm.inttoptr", "invariant invariantGroup dereferenceable", _PROMISES),
    Row(f"{FUNCTIONS} {CALLS}", "memory_effects no_unwind will_return llvm.readnone", _PROMISES),
    Row(FUNCTIONS, "vscale_range", _PROMISES),
    Row(
        PARAMETER,
        "llvm.noalias llvm.nocapture llvm.nofree llvm.nonnull llvm.noundef llvm.range "
        "llvm.readnone llvm.readonly llvm.writeonly llvm.returned llvm.allocalign llvm.allocptr "
        "llvm.dereferenceable llvm.dereferenceable_or_null",
        _PROMISES,
    ),
    Row(f"{ACCESSES} memref.load memref.store vector.*", "nontemporal", _HINTS),
    Row("cf.* llvm.br llvm.cond_br scf.*", "branch_weights *loop_annotation", _HINTS),
    Row(f"{CALLS} scf.execute_region", "no_inline always_inline", _HINTS),
    Row(f"{FUNCTIONS} {CALLS}", "inline_hint", _HINTS),
    Row(FUNCTIONS, "function_entry_count prefer_vector_width tune_cpu", _HINTS),
    Row(MODULE, "sym_name llvm.ident llvm.commandline", _DESCRIBES),
    Row(MODULE, "dlti.target_system_spec", _DESCRIBES),
    Row(GLOBAL, "dbg_exprs", _DESCRIBES),
    Row("linalg.generic", "doc", _DESCRIBES),
    Row(PARAMETER, "llvm.name", _DESCRIBES),
    Row(
        PASSTHROUGH,
        "nounwind noreturn willreturn mustprogress norecurse nosync nofree nocallback memory "
        "readnone readonly writeonly argmemonly speculatable no-trapping-math",
        _PROMISES,
    ),
    Row(
        PASSTHROUGH,
        "noinline alwaysinline inlinehint optnone optsize minsize cold hot tune-cpu "
        "prefer-vector-width min-legal-vector-width",
        _HINTS,
    ),
    Row(PASSTHROUGH, "*-fp-math target-cpu target-features", _PERMITS),
    Row(PASSTHROUGH, "frame-pointer uwtable", "Only a debugger or a profiler could tell."),
    Row(PASSTHROUGH, "stack-protector-buffer-size", "It needs a protector, which is refused."),
    Row(FUNCTIONS, "target_cpu target_features", "Code for the base CPU runs on all of its kind."),
    Row(FUNCTIONS, "frame_pointer uwtable_kind", "Only a debugger or a profiler could tell."),
    Row(FUNCTIONS, "personality", "No op that we lower catches an exception."),
    Row(f"{FUNCTIONS} {CALLS}", "convergent", "A CPU's threads do not run in step."),
    Row(ACCESSES, "syncscope llvm.mmra", "Atomics order all threads and all memory."),
    Row("func.func", "llvm.bareptr", "Every memref that can be a bare pointer is one."),
    Row("llvm.func", "llvm.emit_c_interface", "MLIR leaves it behind once the wrapper is made."),
    Row("linalg.generic", "library_call", "The body says the same."),
    Row("linalg.*", "iterator_types", "Every loop runs in order."),
    Row("linalg.*", "linalg.memoized_indexing_maps", "The op's other attributes say the same."),
    Row("scf.forall", "mapping", "Every loop runs in order."),
    Row("affine.linearize_index", "disjoint", _PROMISES),
    Row("ptr_xdsl.load", "invariant", _PROMISES),
    Row("ptr_xdsl.*", "syncscope", "Atomics order all threads and all memory."),
    Row("*.prefetch", "isWrite localityHint isDataCache", _HINTS),
)

REFUSED = (
    Row("*", "llvm.* dlti.* func.*"),
    Row(f"{FUNCTIONS} {GLOBAL}", "comdat"),
    Row(FUNCTIONS, "garbageCollector instrument_function_* arm_*_za arm_*streaming*"),
    Row(FUNCTIONS, "*reqd_*_group_size work_group_size_hint vec_type_hint"),
    Row(CALLS, "op_bundle_tags"),
    Row(GLOBAL, "externally_initialized target_specific_attrs"),
    Row("llvm.alloca", "inalloca"),
)
"""Names that are not the user's, though xDSL puts them with those."""


def _is_among(word: str, patterns: str) -> bool:
    return any(fnmatchcase(word, pattern) for pattern in patterns.split())


@cache
def is_kept(op: str, name: str) -> bool:
    return any(row.covers(op, name) for row in KEPT)


@cache
def is_accepted(op: str, name: str, is_property: bool) -> bool:
    if is_kept(op, name) or any(row.covers(op, name) for row in DROPPED):
        return True
    return not is_property and not any(row.covers(op, name) for row in REFUSED)
