// Choosing which regions and nodes are named.

import { colourOfGroup, levels, titleOfGroup } from "../data/colourings.js";
import { titles } from "../data/nodes.js";
import { anchorOf } from "../data/outlines.js";
import { darkened, INK } from "./ink.js";

/** @typedef {import("./lettering.js").Lettering} Lettering */

const NODE = { size: 11, weight: 400, colour: "#39404a" };
const NEIGHBOUR = { size: 12, weight: 400, colour: INK };
const SELECTED = { size: 14, weight: 700, colour: INK };
const PIXELS_PER_NAME = 16_000;
const MOST_REGIONS = 30;
const LEAST_NAMED_SIZE = 28;
const TRIES_PER_NAME = 4;

/**
 * Names the largest regions that have not opened, and returns how many.
 * @param {Lettering} lettering
 * @param {import("./regions.js").Region[]} regions
 * @param {boolean} tinted
 */
export function nameRegions(lettering, regions, tinted) {
  const { lens } = lettering;
  const named = regions
    .filter(({ open, size }) => !open && size >= LEAST_NAMED_SIZE)
    .sort((first, second) => second.size - first.size)
    .slice(0, MOST_REGIONS);
  let written = 0;
  for (const { level, group, size } of named) {
    const colour = tinted ? darkened(colourOfGroup(levels[level], group)) : INK;
    const style = { size: size > 150 ? 14 : 12, weight: 650, colour };
    lens.aim(...anchorOf(level, group));
    const place = { x: lens.x, y: lens.y };
    if (lettering.write(titleOfGroup(levels[level], group), style, place, { level, group }))
      written++;
  }
  return written;
}

/**
 * Names the selected node, whose dot comes first, and as many of its relatives as fit.
 * @param {Lettering} lettering
 * @param {import("./dots.js").Dot[]} dots
 */
export function nameSpotlight(lettering, dots) {
  for (const [at, dot] of dots.slice(0, 2 * roomForNames(lettering.lens)).entries()) {
    lettering.write(titles()[dot.node], at ? NEIGHBOUR : SELECTED, dot, { node: dot.node });
  }
}

/** @param {import("./lens.js").Lens} lens */
function roomForNames({ width, height, radius }) {
  return Math.ceil(Math.min(width * height, 4 * radius * radius) / PIXELS_PER_NAME);
}

/**
 * Names the most important nodes in sight.
 * @param {Lettering} lettering
 * @param {import("./dots.js").Dots} dots
 * @param {number} namedRegions Their names leave less room.
 */
export function nameNodes(lettering, dots, namedRegions) {
  const room = roomForNames(lettering.lens);
  // A few nodes can all be named, and among many the regions' names say more.
  let left = dots.count <= 2 * room ? dots.count : Math.max(room / 4, room - 2 * namedRegions);
  const tried = Math.min(dots.count, TRIES_PER_NAME * left);
  for (let at = 0; at < tried && left > 0; at++) {
    const dot = dots.at(at);
    if (lettering.write(titles()[dot.node], NODE, dot, { node: dot.node })) left--;
  }
}
