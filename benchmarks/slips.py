"""One-slip mutants of a Python function, made on its syntax tree."""

import ast
import inspect

from tilers import SIZES

COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}


def replacements(node):
    """The text of each thing that could have been written instead of this node."""
    text = ast.unparse
    match node:
        case ast.Constant(value=bool(value)):
            yield str(not value)
        case ast.Constant(value=int(value)):
            yield from map(str, {value - 1, value + 1, value * 2, value // 2} - {value})
        case ast.Name(id="i" | "k" | "first" | "axis" | "rank" | "count" | "given" | "budget" | "row", ctx=ast.Load()):
            yield from (f"{node.id} + 1", f"{node.id} - 1", *(["0", "1"] if node.id in ("i", "k", "first") else []))
        case ast.Compare(left=left, ops=[ast.In()], comparators=[ast.Tuple(elts=members)]):
            names = [member.value for member in members]
            yield from (f"{text(left)} in {sorted(set(names) ^ {name})}" for name in SIZES)
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            others = (sign for kind, sign in COMPARISONS.items() if not isinstance(op, kind))
            yield from (f"{text(left)} {sign} {text(right)}" for sign in others)
        case ast.BoolOp(op=op, values=clauses):
            word, other = (" and ", " or ") if isinstance(op, ast.And) else (" or ", " and ")
            parts = [f"({text(clause)})" for clause in clauses]
            yield from (word.join(parts[:k] + parts[k + 1 :]) for k in range(len(parts)))
            yield other.join(parts)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield text(operand)
        case ast.BinOp(left=left, op=op, right=right):
            a, b = f"({text(left)})", f"({text(right)})"
            instead = {ast.FloorDiv: [f"-(-{a} // {b})"], ast.Add: [f"{a} - {b}"], ast.Sub: [f"{a} + {b}"]}
            yield from (a, *instead.get(type(op), [b]))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[a, b]):
            yield from (text(a), text(b), f"{'max' if name == 'min' else 'min'}({text(a)}, {text(b)})")


def mutants(function):
    """Each mutant, with its description."""
    lines, start = inspect.getsourcelines(function)
    source = "".join(lines)
    for node in ast.walk(ast.parse(source)):
        texts = [f"({text})" for text in replacements(node)]
        if isinstance(node, (ast.Break, ast.Continue)):
            texts = ["pass", "continue" if isinstance(node, ast.Break) else "break"]
        for text in texts:
            before = "".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
            after = lines[node.end_lineno - 1][node.end_col_offset :] + "".join(lines[node.end_lineno :])
            names = {"SIZES": SIZES}
            exec(before + text + after, names)
            place = f"line {start + node.lineno - 1}:{node.col_offset + 1}"
            yield f"{place}: {ast.unparse(node)} becomes {text}", names[function.__name__]
