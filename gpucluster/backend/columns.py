"""Makes a block kernel's arithmetic on a GPU round as it does on the CPU.

There ``block[i, c]`` is a SIMD vector, and a scalar that meets one is rounded to the vector's type.
CUDA would instead widen a float32 to meet a float64. So the casts are written into the source.
"""

import ast
from collections import defaultdict

CAST = "_rounded_like"
"""The name by which the rewritten source calls ``cast(model, value)``."""


def round_scalars(function: ast.FunctionDef, by_column: frozenset[int]) -> dict[str, set[int]]:
    """Cast each scalar operand of a value that depends on the column, in place.

    ``by_column`` has the positions of the parameters that do. The result has the same for each
    function that this one calls, by name.
    """
    names = {function.args.args[position].arg for position in by_column}

    def varies(node: ast.AST) -> bool:
        return any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node))

    def like(model: ast.expr, value: ast.expr) -> ast.expr:
        if varies(value) or not varies(model):
            return value
        return ast.Call(ast.Name(CAST), [model, value], [])

    nodes = list(ast.walk(function))
    assigned = [pair for node in nodes if isinstance(node, ast.Assign) for pair in _pairs(node)]
    while found := {name for name, value in assigned if varies(value)} - names:
        names |= found
    passed: dict[str, set[int]] = defaultdict(set)
    for node in nodes:
        if isinstance(node, ast.BinOp):
            node.left, node.right = like(node.right, node.left), like(node.left, node.right)
        elif isinstance(node, ast.AugAssign):
            node.value = like(node.target, node.value)
        elif isinstance(node, ast.Call):
            passed[ast.unparse(node.func)] |= {k for k, arg in enumerate(node.args) if varies(arg)}
    return passed


def _pairs(node: ast.Assign) -> list[tuple[str, ast.expr]]:
    """Each local that a statement assigns, with the expression that it comes from."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for target in node.targets:
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value] * len(parts)
        pairs += zip(parts, values, strict=False)
    return [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]
