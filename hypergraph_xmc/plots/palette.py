"""Colours that stay apart for readers with red–green colour blindness."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hypergraph_xmc.data.names import Names

DISTINCT = 40
GREY = "#b5b5b5"
SEQUENTIAL = "viridis_r"

# Okabe and Ito (2008), with their yellow and black left for the search below.
_FIRST = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
# Normal vision, protanopia and deuteranopia, on linear RGB (Machado et al., 2009).
_VISIONS = np.array(
    [
        np.eye(3),
        [
            [0.152286, 1.052583, -0.204868],
            [0.114503, 0.786281, 0.099216],
            [-0.003882, -0.048116, 1.051998],
        ],
        [
            [0.367322, 0.860646, -0.227968],
            [0.280085, 0.672501, 0.047413],
            [-0.011820, 0.042940, 0.968881],
        ],
    ]
)
# Oklab (Ottosson, 2020), in which distance follows perceived difference.
_TO_CONES = np.array(
    [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
)
_TO_OKLAB = np.array(
    [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
)


class Colouring(NamedTuple):
    """A title, and each point's group (−1 for none), with each group's name and colour."""

    title: str
    groups: np.ndarray
    names: Names
    colours: list[str]
    ordered: bool = False


def as_bytes(colours: Sequence[str]) -> np.ndarray:
    """Return a row of red, green and blue, from 0 to 255, for each colour such as "#0072b2"."""
    return np.array(bytearray.fromhex("".join(colours).replace("#", "")), int).reshape(-1, 3)


def as_text(colours: np.ndarray) -> list[str]:
    """Undo `as_bytes`."""
    return [f"#{bytes(colour).hex()}" for colour in colours.tolist()]


def from_oklab(seen: np.ndarray) -> np.ndarray:
    """Return the sRGB bytes that normal vision sees so, or the nearest that a screen can show."""
    linear = ((seen @ np.linalg.inv(_TO_OKLAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T).clip(0, 1)
    values = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.rint(255 * values).astype(int)


def perceived(colours: np.ndarray) -> np.ndarray:
    """Return, as visions × colours × 3, the Oklab coordinates of sRGB bytes."""
    values = colours / 255
    linear = np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
    return np.cbrt((linear @ _VISIONS.swapaxes(1, 2)).clip(0, 1) @ _TO_CONES.T) @ _TO_OKLAB.T


@cache
def palette() -> tuple[str, ...]:
    """Return 40 colours. Each is as far as can be from the earlier ones, in its worst vision."""
    chosen = list(as_bytes([GREY, *_FIRST]))
    grid = np.mgrid[0:256:17, 0:256:17, 0:256:17].reshape(3, -1).T
    normal = perceived(grid)[0]
    chroma = np.hypot(*normal[:, 1:].T)
    grid = grid[(normal[:, 0] > 0.33) & (normal[:, 0] < 0.82) & (chroma > 0.05) & (chroma < 0.17)]
    seen = perceived(grid)

    def gaps_to(colour: np.ndarray) -> np.ndarray:
        gaps = np.linalg.norm(seen - perceived(colour[None]), axis=2)
        # Most readers see all hues, so their view counts as well.
        return np.minimum(gaps.min(axis=0), 0.55 * gaps[0])

    gaps = np.min([gaps_to(colour) for colour in chosen], axis=0)
    while len(chosen) <= DISTINCT:
        chosen.append(grid[gaps.argmax()])
        gaps = np.minimum(gaps, gaps_to(chosen[-1]))
    return tuple(as_text(np.array(chosen[1:])))


def rgba(colours: Sequence[str]) -> np.ndarray:
    """Return a row of red, green, blue and opacity per colour. Each distinct one is parsed once."""
    from matplotlib.colors import to_rgba_array

    distinct, places = np.unique(colours, return_inverse=True)
    return to_rgba_array(distinct.tolist())[places]


def group_colours(count: int) -> list[str]:
    """Return a colour per group, repeating after 40, and last the grey of group −1."""
    return [palette()[group % DISTINCT] for group in range(count)] + [GREY]
