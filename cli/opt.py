"""`lowerdeck opt`: xdsl-opt's flags, with diagnostics in place of tracebacks."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.frontend.mlir import MLIRFrontend
from xdsl.passes import ModulePass
from xdsl.targets.mlir import MLIRTarget
from xdsl.utils.exceptions import ShrinkException
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from ..analysis.kept import Checking, keeping_analyses
from ..diagnostics import Error
from ..dialects.ext.march import CONTRACTIONS
from ..plugins.context import all_plugins
from ..plugins.names import LOADED, new_context, parse_passes, parse_target
from ..plugins.reading import choose_frontend, parse_functions, read_input
from ..plugins.running import emit, run_passes, verify
from ..transforms.ext.set_march import SetMarch
from .function_options import add_html_flags, add_only_function_flag, recording_page
from .output import protect_inputs, write_output
from .pattern_options import (
    add_pattern_flags,
    watching_patterns,
)
from .plugin_options import add_load_flag
from .validate_options import add_validate_flag, validating_passes

_SEPARATOR = "// -----"

_SWITCHES = {
    "--list-passes": "print the name of every pass",
    "--verify-each": "verify after every pass, not only after reading and after the last",
    "--disable-verify": "never verify",
    "--allow-unregistered-dialect": "read ops of dialects that are not installed",
    "--no-implicit-module": "require a builtin.module at the top of the input",
    "--split-input-file": f"treat the parts between `{_SEPARATOR}` lines as inputs of their own",
    "--parsing-diagnostics": "print an error in reading to standard output, and succeed",
    "--verify-diagnostics": "print a later error to standard output, and succeed",
    "--print-between-passes": "print the IR after each pass",
    "--time-passes": "print the CPU time of each pass to standard error",
    "--print-op-generic": "print ops in the generic syntax",
    "--print-no-properties": "print properties as attributes",
    "--print-debuginfo": "print locations",
    "--syntax-highlight": "print in colour",
    "--shrink": "succeed only if a pass raises ShrinkException, for test-case reducers",
}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="lowerdeck opt", description="Read IR, run passes, write it.")
    add = parser.add_argument
    add("input_file", nargs="?", default="-", help="default: standard input")
    add("-f", "--frontend", help="mlir, mir, sy, ll, class or jar; default: the file's extension")
    add("-p", "--passes", default="", help="passes with commas between: a,b{option=value}")
    add("-t", "--target", default="mlir", help="mlir, mir, ll, rv-asm, a64-asm, lir-asm or dot")
    add("-o", "--output-file", help="replaced only on success; default: standard output")
    add("-march", "--march", metavar="CPU", help="record it in the module, before any pass")
    add("-ffp-contract", choices=CONTRACTIONS, help="likewise")
    for flag, meaning in _SWITCHES.items():
        add(flag, action="store_true", help=meaning)
    add("-v", "--version", action="store_true", help="print the version")
    add_load_flag(parser)
    add_only_function_flag(parser)
    add_html_flags(parser)
    add_validate_flag(parser)
    add_pattern_flags(parser)
    return parser


@dataclass(frozen=True)
class _Job:
    """What to do with each part of the input."""

    options: Namespace
    ctx: Context
    frontend: Frontend
    passes: list[ModulePass]
    target: Target

    @property
    def may_work_in_place(self) -> bool:
        """Whether the output is the input's language, and is whole whenever we succeed."""
        forgives = self.options.parsing_diagnostics or self.options.verify_diagnostics
        is_whole = not (forgives or self.options.only_functions)
        return self.frontend.name == self.target.name and is_whole

    def process(self, data: bytes, name: str) -> str:
        try:
            module = parse_functions(
                self.ctx, self.frontend, data, name, self.options.only_functions
            )
        except Error as error:
            return self._expected(error, self.options.parsing_diagnostics)
        try:
            self._transform(module)
            return emit(self.ctx, module, self.target)
        except Error as error:
            return self._expected(error, self.options.verify_diagnostics)

    def _expected(self, error: Error, is_expected: bool) -> str:
        if not is_expected:
            raise error
        if self.options.output_file in (None, "-"):
            return f"{error}\n"
        print(error)
        return ""

    def _transform(self, module: ModuleOp) -> None:
        options = self.options
        verifying = not options.disable_verify
        if verifying:
            verify(module)
        started = time.process_time()

        def report(step: ModulePass) -> None:
            nonlocal started
            if options.time_passes:
                spent = time.process_time() - started
                print(f"Pass {step.name} took {spent:.3f} seconds", file=sys.stderr)
            if options.print_between_passes:
                text = emit(self.ctx, module, _mlir_target(options))
                write_output(None, f"IR after {step.name}:\n{text}")
            if verifies_each:
                verify(module, after=step.name)
            started = time.process_time()

        verifies_each = verifying and options.verify_each
        with keeping_analyses(Checking.EDITS if verifies_each else Checking.NOTHING):
            run_passes(self.ctx, module, self.passes, after=report)
        if verifying and self.passes and not options.verify_each:
            verify(module, after="the passes (--verify-each finds the one at fault)")


def _mlir_target(options: Namespace) -> MLIRTarget:
    return MLIRTarget(
        print_generic_format=options.print_op_generic,
        print_properties_as_attributes=options.print_no_properties,
        print_debuginfo=options.print_debuginfo,
        syntax_highlight=options.syntax_highlight,
    )


def _job(options: Namespace) -> _Job:
    ctx = new_context()
    ctx.allow_unregistered = options.allow_unregistered_dialect
    frontend = choose_frontend(options.input_file, options.frontend)
    if isinstance(frontend, MLIRFrontend) and options.no_implicit_module:
        frontend = replace(frontend, no_implicit_module=True)
    target = _mlir_target(options) if options.target == "mlir" else parse_target(options.target)
    if frontend.name == "ll" and options.ffp_contract == "on":
        frontend = replace(frontend, contract=True)
    marking = SetMarch(options.march, fp_contract=options.ffp_contract)
    first = [] if marking == SetMarch() else [marking]
    return _Job(options, ctx, frontend, [*first, *parse_passes(options.passes)], target)


def _parts(data: bytes) -> Iterator[bytes]:
    """Each part after as many empty lines as precede it, so that line numbers are the file's."""
    lines = 0
    for part in data.split(_SEPARATOR.encode()):
        yield b"\n" * lines + part
        lines += part.count(b"\n")


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"lowerdeck {version('lowerdeck')}, xDSL {version('xdsl')}")
        return 0
    if options.list_passes:
        print(*sorted({*all_plugins().all_passes, *LOADED.all_passes}), sep="\n")
        return 0
    job = _job(options)
    if not job.may_work_in_place:
        protect_inputs([options.input_file], options.output_file)
    name, data = read_input(options.input_file)
    parts = _parts(data) if options.split_input_file else [data]
    page = recording_page(options, [options.input_file], options.output_file)
    try:
        with watching_patterns(options), page, validating_passes(options):
            results = [job.process(part, name) for part in parts]
    except ShrinkException:
        if not options.shrink:
            raise
        return 0
    write_output(options.output_file, f"{_SEPARATOR}\n".join(results))
    return 1 if options.shrink else 0
