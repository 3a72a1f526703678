"""Which statements fail only here, and which answers depend on them."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from subprocess import SubprocessError
from types import ModuleType
from typing import Any

from IPython.core.error import StdinNotImplementedError, UsageError

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LIMITS = (KeyboardInterrupt, TimeoutError, MemoryError)
_LACKS = (ImportError, OSError, SubprocessError, UsageError)
_GPU = r"\b(CUDA|NVIDIA|MPS|mps)\b"
_LACKS_KEYBOARD = (StdinNotImplementedError, EOFError)


def obstacle(error: BaseException | None) -> str:
    """Describe an error if the student's own computer might not raise it."""
    if isinstance(error, _LIMITS):
        return f"the {'memory' if isinstance(error, MemoryError) else 'time'} limit"
    if isinstance(error, _LACKS_KEYBOARD):
        return "there is nobody to answer input()"
    if isinstance(error, AssertionError | RuntimeError) and re.search(_GPU, str(error)):
        return "there is no GPU"
    # Another version of a library may have the name.
    lost = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    return describe(error) if error and (lost or isinstance(error, _LACKS)) else ""


def describe(error: BaseException) -> str:
    words = error.msg if isinstance(error, SyntaxError) else error
    return f"{type(error).__name__}: {words}"[:200]


@dataclass
class Statement:
    """A top-level statement: the names that it may change, and those that it reads."""

    changes: set[str]
    reads: set[str]
    is_magic: bool
    obstacle: str = ""
    is_due: bool = True
    """Whether it has yet to be reached."""
    imports: bool = False


def read_statement(statement: ast.stmt, names: dict[str, Any]) -> Statement:
    changes, reads, touched = set[str](), set[str](), set[str]()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (reads if isinstance(node.ctx, ast.Load) else changes).add(node.id)
        elif isinstance(node, ast.arg):
            changes.add(node.arg)
        elif isinstance(node, ast.alias):
            changes.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, DEFINITIONS):
            changes.add(node.name)
        elif isinstance(node, ast.Attribute | ast.Subscript):  # a.append(b), a[0] = b
            touched.add(getattr(node.value, "id", ""))
    if isinstance(statement, DEFINITIONS):
        return Statement({statement.name}, reads - changes, False)
    changes |= {n for n in touched if not isinstance(names.get(n, ast), ModuleType)}
    is_magic = "get_ipython" in reads
    imports = isinstance(statement, ast.ImportFrom)
    if is_magic and "run_line_magic('run'" in ast.unparse(statement):
        changes, imports = {"*"}, True  # as `from helper import *`, it may set any name
    return Statement(changes, reads, is_magic, imports=imports)


def obstacle_before(name: str, statements: Sequence[Statement]) -> str:
    """Return what stopped a statement on which a name's value may depend."""
    needed, size = {name, "*"}, 0
    while size < len(needed):
        size = len(needed)
        needed.update(*(s.reads for s in statements if s.changes & needed))
    obstacles = (s.obstacle for s in statements if s.changes & needed)
    return next(filter(None, obstacles), "")
