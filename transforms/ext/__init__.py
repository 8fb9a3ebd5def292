"""Passes over the extended LLVM IR."""

PASSES: dict[str, str] = {
    "ext-arithmetic": "arithmetic:Arithmetic",
    "ext-bind-symbols": "bind_symbols:BindSymbols",
    "ext-contract": "contract:ContractPass",
    "ext-demote": "demote:DemotePass",
    "ext-expand": "expand:ExpandPass",
    "ext-expand-atomics": "expand_atomics:ExpandAtomicsPass",
    "ext-fold-math": "fold_math:FoldMathPass",
    "ext-get-element-split": "get_element_split:GetElementSplit",
    "ext-global-array-reverse": "global_array_reverse:GlobalArrayReverse",
    "ext-instruction-selection": "instruction_selection:InstructionSelection",
    "ext-legalize": "legalize:LegalizePass",
    "ext-legalize-vectors": "legalize_vectors:LegalizeVectorsPass",
    "ext-object-sizes": "object_sizes:ObjectSizesPass",
    "ext-prune-invokes": "prune_invokes:PruneInvokesPass",
    "ext-return-structs": "return_structs:ReturnStructs",
    "ext-set-debug-info": "set_debug_info:SetDebugInfo",
    "ext-set-march": "set_march:SetMarch",
    "ext-simplify-vectors": "legalize_vectors:SimplifyVectorsPass",
    "ext-slp": "slp:SLPPass",
    "ext-vectorize": "vectorize:VectorizePass",
}
