"""What a build's flags say about how its code will be linked."""

from collections.abc import Collection, Sequence

from xdsl.passes import ModulePass

from ..transforms.ext.bind_symbols import BindSymbols

_FOR_LIBRARY = ("-fPIC", "-fpic")
# We write position-independent code even for these, since it links wherever the other kind does.
_FOR_EXECUTABLE = ("-fPIE", "-fpie", "-fno-PIC", "-fno-pic", "-fno-PIE", "-fno-pie")


def is_library_code(c_flags: Sequence[str], link_flags: Sequence[str]) -> bool:
    return "-shared" in link_flags or _last_is_among(c_flags, _FOR_LIBRARY, _FOR_EXECUTABLE)


def binding_passes(
    c_flags: Sequence[str], link_flags: Sequence[str], *, is_only_input: bool
) -> list[ModulePass]:
    """The pass that puts these flags into the IR, if they say anything.

    `is_only_input` is for a source file that is linked now, with no other file.
    """
    whole_program = None
    if "-c" in link_flags:
        whole_program = False
    elif is_only_input and set(link_flags) <= {"-lm", "-static", "-pie", "-no-pie", "-pthread"}:
        whole_program = True
    step = BindSymbols(
        library=is_library_code(c_flags, link_flags),
        interposition=_is_on(c_flags, "semantic-interposition", default=True),
        whole_program=whole_program,
        function_sections=_is_on(c_flags, "function-sections"),
        data_sections=_is_on(c_flags, "data-sections"),
        unwind_tables=_has_unwind_tables(c_flags),
    )
    return [] if step == BindSymbols() else [step]


def _has_unwind_tables(flags: Sequence[str]) -> bool:
    """As with GCC, any one of these asks for them."""
    by_default = _is_on(flags, "asynchronous-unwind-tables", default=True)
    return by_default or _is_on(flags, "unwind-tables") or _is_on(flags, "exceptions")


def _is_on(flags: Sequence[str], feature: str, *, default: bool = False) -> bool:
    on, off = [f"-f{feature}"], [f"-fno-{feature}"]
    return not _last_is_among(flags, off, on) if default else _last_is_among(flags, on, off)


def _last_is_among(flags: Sequence[str], these: Collection[str], rivals: Collection[str]) -> bool:
    stated = [flag for flag in flags if flag in these or flag in rivals]
    return bool(stated) and stated[-1] in these
