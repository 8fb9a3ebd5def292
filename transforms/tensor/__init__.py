"""From tensors to memrefs."""

from xdsl.ir import Operation

from ...analysis.tensors import mentions_tensors

PASSES: dict[str, str] = {
    "core-bufferize": "bufferize:BufferizePass",
}


def needs_bufferizing(root: Operation) -> bool:
    """Whether `core-bufferize` has work in an op. Asking loads none of the pass."""
    return any(
        op.name.startswith(("bufferization.", "linalg.softmax"))
        or any(mentions_tensors(each.type) for each in op.results)
        or mentions_tensors(op.properties.get("function_type"))
        for op in root.walk()
    )
