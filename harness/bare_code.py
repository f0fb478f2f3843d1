"""Tells code with no fence around it from an answer that happens to be valid Python, such as `Acme(UK)`."""

import ast
import builtins
from collections.abc import Collection

from rootstill.harness.calls import TOOL_NAME, syntax_tree

FUNCTIONS = frozenset(
    {"review", "write_memo", "read_memo", "remaining", "finish"}
    | {"llm_query", "llm_query_batched", "rlm_query", "rlm_query_batched"}
)
"""The REPL's own."""
_DEFINED = FUNCTIONS | {"context", "unreadable"} | {name for name in vars(builtins) if name.islower()}


def bare_code(text: str, known: Collection[str] = ()) -> str | None:
    """Return the code if a text is Python that does something. `known` are the names that earlier cells defined.

    `python(code=...)` gives what it holds.
    """
    if not (tree := syntax_tree(text)):
        return None
    nodes = list(ast.walk(tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    if len(tree.body) == len(calls) == 1 and getattr(calls[0].func, "id", "") == TOOL_NAME:
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        return texts[0] if len(texts) == 1 else None
    if not (acts := [node for node in nodes if isinstance(node, ast.Call | ast.Subscript)]):
        return None
    unknown = {node.id for node in nodes if isinstance(node, ast.Name)} - _DEFINED - {*known} - defined_names(text)
    if "s" not in unknown and any(getattr(call.func, "id", "") in {"print", *FUNCTIONS} for call in calls):
        return text  # Whatever it is given, unless that makes a plural: "review(s)".
    if all(isinstance(statement, ast.AnnAssign) and not statement.value for statement in tree.body):
        return None  # "Answer: max(3, 5)".
    has_statement = not all(isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign) for statement in tree.body)
    return text if has_statement or any(_is_code(act, unknown) for act in acts) else None


def defined_names(code: str) -> set[str]:
    """Return the names that `code` assigns, imports or defines."""
    names = set()
    for node in ast.walk(syntax_tree(code) or ast.Module([], [])):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
    return names


def _is_code(act: ast.Call | ast.Subscript, unknown: Collection[str]) -> bool:
    """Return whether a call or an index uses only defined names, or has a form that prose does not."""
    target, given = (act.func, [*act.args, *act.keywords]) if isinstance(act, ast.Call) else (act.value, [act.slice])
    if not (name := getattr(target, "id", "") or getattr(target, "attr", "")):
        return False
    operands = [getattr(target, "value", target), *given]
    if isinstance(operands[0], ast.Name) and not any(getattr(it, "id", "") in unknown for it in operands):
        return True
    is_quoted = any(isinstance(it, ast.Constant) and isinstance(it.value, str) for it in given)
    is_built = any(not isinstance(it, ast.Name | ast.Constant | ast.BinOp | ast.Compare | ast.BoolOp) for it in given)
    return name.islower() and ("_" in name or not given or is_quoted or is_built or name in ("len", "sorted"))
