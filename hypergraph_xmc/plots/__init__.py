"""Figures and the explorer page. `__init__.pyi` lists the public names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Older versions of lazy_loader let a module hide the function that has its name.
from hypergraph_xmc.plots.levels import levels as levels  # noqa: E402
