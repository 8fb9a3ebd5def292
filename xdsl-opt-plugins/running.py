"""Running passes and targets. What xDSL reports about the input becomes an `Error`."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict
from io import StringIO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.targets.mlir import MLIRTarget
from xdsl.utils.exceptions import DiagnosticException
from xdsl.utils.target import Target

from ..analysis.call_graph import SUMMARY
from ..analysis.kept import Checking, keeping_analyses, keeping_nothing
from ..checkers import ssa
from ..diagnostics import Error
from ..diagnostics.ir import PassError
from ..diagnostics.user_code import blaming_user_code
from ..dialects.ext.debug_info import DEBUG_INFO
from ..dialects.ext.dense import expand_splats
from ..rewriting.lost_locations import restoring_locations
from ..rewriting.monitor import current_observer, running_pass
from ..rewriting.passes import apply_pass, is_ours
from ..transforms.pipeline import single_passes
from .incremental.dependencies import USERS_FILES
from .names import parse_passes, parse_target

PassCheck = Callable[[Context, ModulePass, ModuleOp], AbstractContextManager[object]]
_check = ContextVar[PassCheck | None]("pass check", default=None)


@contextmanager
def checked_by(check: PassCheck | None) -> Iterator[None]:
    """Within the block, this surrounds each pass that `run_passes` applies."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def is_checked() -> bool:
    return _check.get() is not None


def run_passes(
    ctx: Context,
    module: ModuleOp,
    passes: str | Iterable[ModulePass],
    *,
    verify_each: bool = False,
    verify_after: Container[ModulePass] = (),
    after: Callable[[ModulePass], object] | None = None,
) -> None:
    """Apply passes, or a pipeline's text. `after` hears of each, also inside named pipelines."""
    if (observer := current_observer()) is not None:
        observer.before_passes(module)
    with keeping_analyses(Checking.EDITS if verify_each else Checking.NOTHING):
        for step in single_passes(parse_passes(passes) if isinstance(passes, str) else passes):
            _run_pass(ctx, module, step)
            if observer is not None:
                observer.after_pass(step.name)
            if after is not None:
                with nullcontext() if is_ours(after) else keeping_nothing():
                    after(step)
            if verify_each or step in verify_after:
                verify(module, after=step.name)


def _run_pass(ctx: Context, module: ModuleOp, step: ModulePass) -> None:
    is_theirs = not is_ours(type(step))
    if is_theirs:
        with diagnosed(step.name):
            _prepare_for(step, module)
            if any(SUMMARY in op.attributes for op in module.ops):
                run_passes(ctx, module, "ssa-drop-summaries")  # It may give functions new effects.
    checking = check(ctx, step, module) if (check := _check.get()) else nullcontext()
    with checking, diagnosed(step.name), running_pass(step.name):
        if not is_theirs:
            apply_pass(step, ctx, module)
            return
        has_lines = DEBUG_INFO in module.attributes
        # The cache of compiled code must know what the pass reads or does.
        with restoring_locations(module) if has_lines else nullcontext(), USERS_FILES.watching():
            apply_pass(step, ctx, module)


def emit(ctx: Context, module: ModuleOp, target: str | Target) -> str:
    """What a target, or the target named, writes for `module`."""
    if isinstance(target, str):
        target = parse_target(target)
    if type(target) is MLIRTarget:
        from ..targets.mlir import ExactMLIRTarget

        target = ExactMLIRTarget(**asdict(target))
    output = StringIO()
    with diagnosed(target.name):
        _prepare_for(target, module)
        target.emit(ctx, module, output)
    if target.name.endswith("-asm") and (observer := current_observer()) is not None:
        observer.wrote_assembly(output.getvalue())
    return output.getvalue()


def verify(module: Operation, after: str | None = None) -> None:
    """Check a module, or an op in it. `after` names what changed it last."""
    try:
        with diagnosed("the verifier"):
            ssa.verify_changes(module)
    except Error as error:
        if after is None:
            raise
        raise PassError(f"invalid IR after {after}: {error.cause}", error.place) from None


def _prepare_for(step: ModulePass | Target, module: ModuleOp) -> None:
    """Our reader stores a large splat once, which only our own code and xDSL's printer expect."""
    if not is_ours(type(step)) and step.name != "mlir":
        expand_splats(module)


@contextmanager
def diagnosed(doer: str) -> Iterator[None]:
    """What xDSL raises about the input, within the block, becomes an `Error`."""
    try:
        with blaming_user_code(doer):
            yield
    except Error:
        raise
    except (DiagnosticException, NotImplementedError) as error:
        raise PassError(f"{doer}: {str(error) or 'this input is not supported'}") from None
    except UnicodeEncodeError as error:
        raise PassError(f"{doer}: a name or a string is not UTF-8: {error.object[:80]}") from None
    except RecursionError:
        raise PassError(f"{doer}: the input is nested too deeply") from None
