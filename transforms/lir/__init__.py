"""Selection and lowering for x86-64."""

PASSES: dict[str, str] = {
    "convert-llvm-to-lir": "selection:ConvertLLVMToLIR",
    "convert-hir-to-lir": "java.selection:ConvertHIRToLIR",
    "lir-yield-points": "java.yield_points:YieldPoints",
    "lir-find-safepoints": "java.safepoints:FindSafepoints",
    "lir-fold-addresses": "fold_addresses:FoldAddresses",
    "lir-fold-loads": "fold_loads:FoldLoads",
    "lir-use-vex": "use_vex:UseVex",
    "lir-sink-vectors": "sink_vectors:SinkVectors",
    "lir-fold-null-checks": "java.null_checks:FoldNullChecks",
    "lir-expand-pseudos": "expand_pseudos:ExpandPseudos",
    "lir-two-address": "two_address:TwoAddress",
    "lir-gc-maps": "java.gc_maps:GCMaps",
    "lir-stack-checks": "java.stack_checks:StackChecks",
    "lir-fold-reloads": "fold_reloads:FoldReloads",
    "lir-shorten": "shorten:ShortenInstructions",
    "lir-remove-redundant-compares": "redundant_compares:RemoveRedundantCompares",
}
