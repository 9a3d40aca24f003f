"""Importing the optional packages of an encoder when they are first needed."""

from importlib import import_module
from types import ModuleType

from hypergraph_xmc.runtime.errors import InputError


def require(module: str) -> ModuleType:
    """Import a module, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"A sentence encoder needs the package {module.partition('.')[0]}. "
            'In a clone of hypergraph_xmc, run: pip install ".[encoder]"'
        ) from error
