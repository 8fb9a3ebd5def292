"""Loop passes for any region with a CFG."""

PASSES: dict[str, str] = {
    "ssa-final-values": "final_values:FinalValuesPass",
    "ssa-interchange": "interchange:InterchangePass",
    "ssa-last-iteration": "last_iteration:LastIterationPass",
    "ssa-licm": "licm:HoistPass",
    "ssa-peel": "peel:PeelPass",
    "ssa-promote": "promote:PromotePass",
    "ssa-rotate": "rotate:RotatePass",
    "ssa-split": "split:SplitPass",
    "ssa-strength-reduce": "strength_reduction:StrengthReducePass",
    "ssa-tabulate": "tabulate:TabulatePass",
    "ssa-unroll": "unroll:UnrollPass",
    "ssa-unroll-fully": "unroll:UnrollFullyPass",
    "ssa-unswitch": "unswitch:UnswitchPass",
    "ssa-widen-counters": "widen_counters:WidenCountersPass",
}
