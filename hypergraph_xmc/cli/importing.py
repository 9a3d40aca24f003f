"""Importing scikit-learn without two libraries that it loads at once, and seldom uses."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# These two take as long to import as all the other libraries together.
_SELDOM_USED = "pandas", "scipy.stats"


class _StandIn(ModuleType):
    """Satisfies an `import`, and loads the real module once something is asked of it."""

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, attribute: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), attribute)


def import_scikit_learn() -> None:
    """Import it. The stand-ins are gone afterwards, so any later import gets the real module."""
    stand_ins = [_StandIn(name) for name in _SELDOM_USED if name not in sys.modules]
    sys.modules.update({one.__name__: one for one in stand_ins})
    try:
        import_module("sklearn.base")
    finally:
        for one in stand_ins:
            one.withdraw()
