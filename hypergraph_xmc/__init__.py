"""Graphs and labels in the Poincaré ball.

`__init__.pyi` lists the public names. Each is imported on first use, so that importing the
package is instant.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
