"""Telling apart the objects of other libraries."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np


def is_instance(thing: Any, module: str, class_name: str) -> bool:
    """Test a type without importing its library: if the caller has one, it is imported."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], class_name))


def is_matrix(thing: Any) -> bool:
    """Tell whether something is an array, tensor or frame of two dimensions, unlike a list."""
    return not isinstance(thing, Sequence) and np.ndim(thing) == 2
