"""Undoing what a reader's code did to Python, since the next check uses it too."""

import builtins
import sys
from collections.abc import Mapping
from operator import is_
from types import ModuleType
from typing import Any

_MISSING = object()
_TAUGHT = ("gdlab", "autograd")


class Snapshot:
    """The names of every module, and the classes and tables of gdlab and autograd."""

    def __init__(self) -> None:
        self._builtins = vars(builtins), vars(builtins).copy()
        self._loaded = sys.modules, sys.modules.copy()
        self._modules = {
            name: (vars(module), vars(module).copy())
            for name, module in sys.modules.items()
            if isinstance(module, ModuleType)
        }
        owned = [
            value
            for module, (names, _) in self._modules.items()
            if module.startswith(_TAUGHT)
            for name, value in names.items()
            if not name.startswith("__")
        ]
        self._tables = [(v, v.copy()) for v in owned if type(v) is dict]
        self._classes = {
            v: dict(vars(v))
            for v in owned
            if isinstance(v, type) and v.__module__.startswith(_TAUGHT)
        }
        self._path = sys.path.copy()
        self._recursion_limit = sys.getrecursionlimit()

    def restore_builtins(self) -> None:
        """Put back the builtins and the loaded modules, which any other code needs."""
        for live, saved in (self._builtins, self._loaded):
            live.update(saved)

    def restore_names(self) -> list[str]:
        """Put back the modules' names that were replaced, and list the public ones."""
        self.restore_builtins()
        replaced = []
        for module, (live, saved) in self._modules.items():
            changed = _changed(live, saved)
            live.update({name: saved[name] for name in changed})
            if module.startswith(("numpy", "math", *_TAUGHT)):
                replaced += [f"{module}.{n}" for n in changed if not n.startswith("_")]
        return replaced

    def restore(self) -> None:
        """Put back everything, and remove what was added."""
        self.restore_names()
        sys.setrecursionlimit(self._recursion_limit)
        sys.path[:] = self._path
        sys.settrace(None)
        sys.setprofile(None)
        for live, saved in self._modules.values():
            for name in live.keys() - saved.keys():
                if not isinstance(live[name], ModuleType):  # an import stays
                    del live[name]
        for live, saved in self._tables:  # an import may have added to these
            live.update(saved)
        for kind, saved in self._classes.items():
            for name in _changed(vars(kind), saved):
                setattr(kind, name, saved[name])
            for name in vars(kind).keys() - saved.keys():
                delattr(kind, name)


def _changed(live: Mapping[str, Any], saved: Mapping[str, Any]) -> list[str]:
    if len(live) == len(saved) and all(map(is_, live.values(), saved.values())):
        return []
    return [name for name in saved if live.get(name, _MISSING) is not saved[name]]
