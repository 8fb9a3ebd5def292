"""Tells the next run of llc, in terms that MIR has, what only the last run knew."""

from __future__ import annotations

import re

from xdsl.context import Context

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import mir_yaml
from ...targets.mir.body import quoted
from .gap import Gap, with_opcode
from .spill_counts import is_kernel


def remove_known_extensions(gap: Gap) -> None:
    """LLVM's removal of `sext.w` no longer knows which arguments and results are extended.

    The reader has worked that out again, so our copy of LLVM's rules goes first.
    """
    from ...transforms.sextw.sextw_removal import SextWRemovalPass

    SextWRemovalPass(classic=True).apply(Context(), gap.module)


_TITLE = re.compile(r'(?:\.(?P<name>[\w.$-]+))?\s*\((?P<block>%ir-block\.(?:"[^"]*"|[\w.$-]+))?')


def label_asm_goto_targets(gap: Gap) -> None:
    """Name each target by the address of its IR block, for which llc always writes a label."""
    for function in gap.functions:
        jumps = [*with_opcode(function, "INLINEASM_BR")]
        labels = map(mach.label_of, function.body.blocks if jumps else ())
        by_number = {label.info.number: label for label in labels if label}
        name = function.sym_name.data
        for op in jumps:
            for position, entry in enumerate(op.form.data):
                if isinstance(entry, mach.BlockRef):
                    block = _take_address(by_number[entry.number])
                    op.set_field(position, mach.Opaque(f"blockaddress(@{quoted(name)}, {block})"))


def _take_address(label: mach.LabelOp) -> str:
    """Mark a block as having its address taken, and give its name in the IR."""
    title = label.info.title
    match = _TITLE.match(title)
    if match is None or not (match["name"] or match["block"]):
        raise error_at(label, "MIR loses the label of this target of `asm goto`")
    block = match["block"] or f"%ir-block.{quoted(match['name'])}"
    if "ir-block-address-taken" not in title:
        label.update(title=f"{title.removesuffix(')')}, ir-block-address-taken {block})")
    return block


def keep_calls_apart(gap: Gap) -> None:
    """llc cannot read `nomerge`, with which sanitizers keep each report's place. So merge none."""
    marked = [op for each in gap.functions for op in each.instructions() if "nomerge" in op.flags]
    for op in marked:
        op.set_words("flags", [flag for flag in op.flags if flag != "nomerge"])
    if marked:
        gap.resume_flags.append("-enable-tail-merge=false")


def drop_relaxations(gap: Gap) -> None:
    """llc cannot read `mmra`. It only weakens a fence or an access, so without it all holds."""
    for function in gap.functions:
        for op in function.instructions():
            if notes := op.words("notes"):
                op.set_words("notes", [note for note in notes if not note.startswith("mmra ")])


WAVE_SYNC = re.compile(r' (?:from|into|on) custom "GWSResource"')


def drop_wave_sync_resource(gap: Gap) -> None:
    """llc cannot read its name. An access to an unknown place is ordered at least as strictly."""
    for function in gap.functions:
        for op in function.instructions():
            if accesses := op.words("memory"):
                op.set_words("memory", [WAVE_SYNC.sub("", each) for each in accesses])


_MAY_USE_VECTORS = re.compile(r"\n(?:define|%.* = type) .*(?:<\d+ x |<vscale |riscv[_.]v)")
_VARIANT_CC = re.compile(r"^\t\.variant_cc\t(.*)", re.M)


def mark_vector_conventions(gap: Gap) -> None:
    """Without the mark, lazy binding overwrites a function's vector arguments."""
    if _MAY_USE_VECTORS.search(gap.ir):
        # llc leaves the name bare, even one that an assembler needs in quotes.
        names = _VARIANT_CC.findall(gap.uncut())
        escaped = (re.sub(r'["\\]', r"\\\g<0>", name) for name in names)
        directives = (f'.variant_cc "{name}"' for name in escaped)
        gap.ir += "".join(f"\nmodule asm {quoted(each)}\n" for each in directives)


_SCALABLE = r'<vscale |"aarch64\.svcount"'
_SCALABLE_TYPE = re.compile(rf"^(%.*) = type .*(?:{_SCALABLE})", re.M)
_LINKAGE = r"(?:private|internal|linkonce\w*|weak\w*|dso_\w+|hidden|protected)"
_ORDINARY_DEFINITION = re.compile(
    rf"^(define (?:{_LINKAGE} )*+)(?:fastcc )?+(?!\w*cc\d* |aarch64_)(.*)", re.M
)


def name_sve_conventions(gap: Gap) -> None:
    """A function that takes or gives scalable vectors must preserve more registers."""
    if not re.search(_SCALABLE, gap.ir):
        return
    scalable = "|".join([_SCALABLE, *map(re.escape, _SCALABLE_TYPE.findall(gap.ir))])

    def named(match: re.Match[str]) -> str:
        is_scalable = re.search(scalable, match[2])
        return f"{match[1]}aarch64_sve_vector_pcs {match[2]}" if is_scalable else match[0]

    gap.ir = _ORDINARY_DEFINITION.sub(named, gap.ir)


_EXTERNAL_LDS = re.compile(r"^@.* = external .*addrspace\(3\) ", re.M)
_KERNEL_METADATA = re.compile(r"^  - \.", re.M)


def declare_dynamic_lds(gap: Gap) -> None:
    """llc gives a kernel `hidden_dynamic_lds_size` if it finds a variable named after it."""
    if not _EXTERNAL_LDS.search(gap.ir):
        return
    metadata = gap.uncut().partition("\namdhsa.kernels:")[2]
    kernels = [each for each in gap.documents.functions if is_kernel(each.text)]
    for kernel, entry in zip(kernels, _KERNEL_METADATA.split(metadata)[1:], strict=False):
        name = f"llvm.amdgcn.{kernel.name}.dynlds"
        is_declared = f"@{name} = " in gap.ir or f"@{quoted(name)} = " in gap.ir
        if "hidden_dynamic_lds_size" in entry and not is_declared:
            gap.ir += f"\n@{quoted(name)} = external addrspace(3) global [0 x i8]\n"


_INFO = "machineFunctionInfo"
_ARGUMENTS = re.compile(r"\n  argumentInfo:\n((?:    .*\n)*)")
_FIRST_SYSTEM_SGPR = re.compile(r"workGroup(?:ID.|Info): +\{ reg: '\$sgpr(\d+)")


def lost_padding(function: str) -> range:
    """The SGPRs of a kernel between those that the runtime fills and those that the GPU does.

    gfx1100 and gfx1102 need sixteen of both together, and llc reads back only those with a use.
    """
    arguments = _ARGUMENTS.search(function)
    system = arguments and _FIRST_SYSTEM_SGPR.search(arguments[1])
    if not arguments or not system or not is_kernel(function) or "Preload" in arguments[1]:
        return range(0)
    filled = re.findall(r"sgpr(\d+)", arguments[1][: system.start()])
    return range(max(map(int, filled), default=-1) + 1, int(system[1]))


def pad_user_sgprs(gap: Gap) -> None:
    """llc counts preloaded arguments as user SGPRs, and on these GPUs does no more about them."""
    for function, text in gap.functions.items():
        padding = lost_padding(text)
        first = {"reg": f"$sgpr{padding.start}"}
        mir_yaml.write(function, _INFO, "argumentInfo", "firstKernArgPreloadReg", value=first)
        mir_yaml.write(function, _INFO, "numKernargPreloadSGPRs", value=len(padding))


_DEFINITION = re.compile(r'^define [^@\n]*@(?:"([^"]*)"|([\w.$-]+))\(.*?^\}\n', re.M | re.S)


def order_definitions(gap: Gap) -> None:
    """Put the definitions in the order of the MIR documents: on AMDGPU, callees first."""
    rank = {each.name: n for n, each in enumerate(gap.documents.functions)}
    definitions = list(_DEFINITION.finditer(gap.ir))
    ordered = iter(sorted(definitions, key=lambda match: rank.get(match[1] or match[2], -1)))
    gap.ir = _DEFINITION.sub(lambda _: next(ordered)[0], gap.ir)
