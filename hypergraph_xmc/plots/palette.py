"""Colours that are also distinct to colour-blind readers, and their shades for nested communities.

Related communities look alike, and adjacent ones look different.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hypergraph_xmc.data.names import Names

DISTINCT = 40
GREY = "#b5b5b5"
SEQUENTIAL = "viridis_r"

# The first six are from Okabe and Ito (2008). The next twelve, and then the rest, were chosen to
# maximise the minimum distance in Oklab, under normal vision and three kinds of colour blindness.
PALETTE = """
    #0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #6e1e14 #5a0082 #8c6ef0 #46e6f0
    #004650 #645a0a #82dc8c #283cb4 #f0d200 #962882 #8c6482 #be3250 #aaa05a #b4befa
    #8c96fa #fa78d2 #78be82 #6450c8 #aa46aa #820a5a #bedcb4 #f05a82 #9678be #781e96
    #d2be5a #468c00 #326e64 #b46450 #1eaabe #be6edc #6e3c00 #005a32 #e68228 #b48250
""".split()
# Normal vision, protanopia, deuteranopia and tritanopia, on linear RGB (Machado et al., 2009).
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
        [
            [1.255528, -0.076749, -0.178779],
            [-0.078411, 0.930809, 0.147602],
            [0.004733, 0.691367, 0.303900],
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
# This distance in Oklab is enough to tell neighbours apart. Beyond it, resembling relatives matters
# more.
_ENOUGH = 0.07
_MOST_COMPARED = 3000
# A child's colour differs from its parent's by these steps in lightness, and in hue (radians).
_STEPS = 0.0, 0.09, -0.09, 0.16, -0.15
_TURNS = 0.0, 0.4, -0.4


class Colouring(NamedTuple):
    """A title, and each point's group (−1 for none), with each group's name and colour.

    `attribute` names the node attribute that the groups come from, if they do. `blank` is the group
    that stands for the points without a value, or −1.
    """

    title: str
    groups: np.ndarray
    names: Names
    colours: list[str]
    ordered: bool = False
    attribute: str | None = None
    blank: int = -1


def as_bytes(colours: Sequence[str]) -> np.ndarray:
    """Return a row of red, green and blue, from 0 to 255, for each colour such as "#0072b2"."""
    return np.array(bytearray.fromhex("".join(colours).replace("#", "")), int).reshape(-1, 3)


def as_text(colours: np.ndarray) -> list[str]:
    """Undo `as_bytes`."""
    return [f"#{bytes(colour).hex()}" for colour in colours.tolist()]


def from_oklab(seen: np.ndarray) -> np.ndarray:
    """Convert Oklab coordinates to sRGB bytes, clipped to what a screen can show."""
    linear = ((seen @ np.linalg.inv(_TO_OKLAB).T) ** 3 @ np.linalg.inv(_TO_CONES).T).clip(0, 1)
    values = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.rint(255 * values).astype(int)


def perceived(colours: np.ndarray) -> np.ndarray:
    """Return, as visions × colours × 3, the Oklab coordinates of sRGB bytes."""
    values = colours / 255
    linear = np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
    return np.cbrt((linear @ _VISIONS.swapaxes(1, 2)).clip(0, 1) @ _TO_CONES.T) @ _TO_OKLAB.T


def rgba(colours: Sequence[str]) -> np.ndarray:
    """Return a row of red, green, blue and opacity per colour. Each distinct one is parsed once."""
    from matplotlib.colors import to_rgba_array

    distinct, places = np.unique(colours, return_inverse=True)
    return to_rgba_array(distinct.tolist())[places]


def group_colours(count: int) -> list[str]:
    """Return a colour per group, repeating after 40, and last the grey of group −1."""
    return [PALETTE[group % DISTINCT] for group in range(count)] + [GREY]


def leading_colours(order: np.ndarray) -> np.ndarray:
    """Return distinct colours for the ids below 40. Ids that are close in `order` get close hues.

    `order` is a permutation of the ids 0 to k − 1, or is empty. Other ids keep their palette
    colours.
    """
    colours, order = as_bytes(PALETTE), order[order < DISTINCT]
    _, a, b = perceived(colours[: len(order)])[0].T
    hues = np.arctan2(b, a)
    colours[order] = colours[np.argsort((hues - hues[:1]) % (2 * np.pi), kind="stable")]
    return colours


def distinct_colours(
    ids: np.ndarray, order: np.ndarray, parents: np.ndarray, contacts: csr_array
) -> np.ndarray:
    """Colour the shown level. A community beyond the first 40 resembles its largest sibling."""
    leading = leading_colours(order)
    _, firsts, families = np.unique(parents, return_index=True, return_inverse=True)
    models = ids[np.where(parents < 0, np.arange(len(ids)), firsts[families])] % DISTINCT
    seen = perceived(leading)[0]
    by_distance = np.argsort(np.linalg.norm(seen[:, None] - seen, axis=2), axis=1, kind="stable")
    options = np.column_stack([by_distance[:, 1:], by_distance[:, :1]])[models]
    options[ids < DISTINCT] = ids[ids < DISTINCT, None]
    return _unlike_neighbours(leading[options], contacts)


def shades_of(colours: np.ndarray, parents: np.ndarray, contacts: csr_array) -> np.ndarray:
    """Colour a finer level, with a shade of its parent's colour for each child."""
    lightness, a, b = perceived(colours)[0].T[:, :, None]
    steps, turns = (part.ravel() for part in np.meshgrid(_STEPS, _TURNS))
    tints = (a + 1j * b) * np.exp(1j * turns)
    shades = np.stack([(lightness + steps).clip(0.3, 0.88), tints.real, tints.imag], axis=2)
    return _unlike_neighbours(from_oklab(shades)[parents], contacts)


def typical_colours(colours: np.ndarray, parents: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Colour a coarser level. Each parent takes the colour of its most typical child."""
    seen = perceived(colours)[0]
    means = np.stack([np.bincount(parents, sizes * part) for part in seen.T], axis=1)
    gaps = np.linalg.norm(seen - (means / np.bincount(parents, sizes)[:, None])[parents], axis=1)
    order = np.lexsort((gaps, parents))
    return colours[order[np.unique(parents[order], return_index=True)[1]]]


def _unlike_neighbours(options: np.ndarray, contacts: csr_array) -> np.ndarray:
    """Give each group the first of its colour options that differs from its earlier neighbours."""
    groups = np.arange(len(options))
    picks, compared = groups % options.shape[1], options[:_MOST_COMPARED]
    seen = perceived(compared.reshape(-1, 3)).reshape(-1, *compared.shape)
    for group in groups[:_MOST_COMPARED]:
        others = contacts.indices[contacts.indptr[group] : contacts.indptr[group + 1]]
        earlier = others[others < group]
        differences = seen[:, group, :, None] - seen[:, earlier, picks[earlier]][:, None]
        gaps = np.linalg.norm(differences, axis=3).min(axis=(0, 2), initial=_ENOUGH)
        picks[group] = gaps.argmax()
    return options[groups, picks]
