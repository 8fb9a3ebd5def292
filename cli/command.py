"""The `lowerdeck` command: picks a subcommand and turns errors into diagnostics."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..diagnostics import Error
from . import process
from .generated_code import keeping_generated_code
from .late_methods import writing_methods_late

COMMANDS = {
    "opt": "xdsl-opt, with diagnostics in place of tracebacks",
    "llc": "LLVM's llc, with our machine passes in place of its own",
    "validate": "prove a change to IR or to machine code right, or show it wrong",
    "wave": "run an AMDGPU kernel lane by lane, before and after passes",
    "build": "compile a program to an executable or to assembly",
    "run": "build a program and run it, under QEMU for another CPU",
    "cc": "a C compiler for build systems, with GCC's command line",
    "java": "run a Java program under the JIT",
    "rules": "list rewrite rules, or prove them",
    "bisect": "find the first pass that changes what a program does",
    "compare": "measure what two pipelines make of a corpus",
    "reduce": "shrink IR while a test still shows a fault",
    "update-checks": "write a test's CHECK lines from its RUN lines",
}
_BUILDING = ("build", "run", "cc")
_LOADER = "lowerdeck.plugins.loading"


def _usage() -> str:
    rows = "".join(f"  {name:15}{summary}\n" for name, summary in COMMANDS.items())
    return f"usage: lowerdeck COMMAND ...\n\n{rows}\n`lowerdeck COMMAND --help` says more."


def _run(name: str, arguments: list[str]) -> int:
    """What a command has loaded ends with it. Most load nothing, and need not import the loader."""
    command = import_module(f"{__package__}.{name.replace('-', '_')}")
    try:
        return command.main(arguments)
    except Exception:
        if _LOADER not in sys.modules:
            raise
        from ..diagnostics.user_code import blaming_user_code

        with blaming_user_code("a loaded file"):
            raise
    finally:
        if _LOADER in sys.modules:
            sys.modules[_LOADER].forget_loaded()


def dispatch(arguments: Sequence[str]) -> int:
    """Run one command line and give its exit status."""
    name = arguments[0] if arguments else None
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    if name == "--version":
        print("lowerdeck", import_module("importlib.metadata").version("lowerdeck"))
        return 0
    if name not in COMMANDS:
        cause = "a command is needed" if name is None else f"unknown command '{name}'"
        print(f"lowerdeck: error: {cause}\n{_usage()}", file=sys.stderr)
        return 2
    try:
        status = _run(name, list(arguments[1:]))
        sys.stdout.flush()
        return status
    except Error as error:
        print(error if error.place else f"lowerdeck: {error}", file=sys.stderr)
    except BrokenPipeError:
        pass  # The reader has had enough.
    except OSError as error:
        where = error.filename or "lowerdeck"
        print(f"{where}: error: {error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    process.relax_collector(is_one_build=bool(arguments) and arguments[0] in _BUILDING)
    process.prepare_streams()
    with process.tidy_when_stopped(), keeping_generated_code(), writing_methods_late():
        status = dispatch(arguments)
    process.leave(status)


def main_cc() -> None:
    """`lowerdeck-cc`. A link to it that is called `TRIPLE-lowerdeck-cc` is a cross compiler."""
    triple, is_prefixed, _ = os.path.basename(sys.argv[0]).partition("-lowerdeck-cc")
    main(["cc", *([f"--target={triple}"] if is_prefixed else []), *sys.argv[1:]])
