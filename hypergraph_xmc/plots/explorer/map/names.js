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
const FEWEST_NAMES = 14;
const MOST_REGIONS = 30;
const LEAST_NAMED_SIZE = 28;
const LARGE_SIZE = 150;
const TRIES_PER_NAME = 4;

/**
 * Returns the ways to write a region's name. None drops what tells it from another region.
 * @param {import("./regions.js").Region} region
 * @param {number} listedLevel The short form "#7" is only for this level, which the legend has.
 */
function formsOf({ level, group }, listedLevel) {
  const colouring = levels[level];
  const name = titleOfGroup(colouring, group);
  const [, first, rest] =
    name.match(/^(.+) (\(.+\))$/) ?? name.match(/^(.+?(?:,| and)) (.+)$/) ?? [];
  const forms = first ? [[name], [first, rest]] : [[name]];
  if (!colouring.titles[group]) {
    return level === listedLevel ? [...forms, [`#${colouring.names[group]}`]] : forms;
  }
  return first?.endsWith(",") && !name.endsWith(")") ? [...forms, [`${first} …`]] : forms;
}

/**
 * Names the largest regions that are not showing their children, and returns how many.
 * @param {Lettering} lettering
 * @param {import("./regions.js").Region[]} regions
 * @param {import("../state/store.js").State} state
 */
export function nameRegions(lettering, regions, state) {
  const { lens } = lettering;
  const tinted = state.colouring.level >= 0;
  const named = regions
    .filter(({ open, size }) => !open && size >= LEAST_NAMED_SIZE)
    .sort((first, second) => second.size - first.size)
    .slice(0, MOST_REGIONS);
  let written = 0;
  for (const region of named) {
    const { level, group, size } = region;
    const colour = tinted ? darkened(colourOfGroup(levels[level], group)) : INK;
    const style = { size: size > LARGE_SIZE ? 14 : 12, weight: 650, colour };
    lens.aim(...anchorOf(level, group));
    if (lettering.writeOn(formsOf(region, state.level), style, region, lens)) written++;
  }
  return written;
}

/**
 * Names the selected node, whose dot comes first, and as many of its relatives as fit.
 * @param {Lettering} lettering
 * @param {import("./dots.js").Dot[]} dots
 */
export function nameSpotlight(lettering, dots) {
  lettering.writeBeside(titles()[dots[0].node], SELECTED, dots[0]);
  lettering.spare(dots[0]);
  for (const dot of dots.slice(1, 2 * roomForNames(lettering.lens))) {
    lettering.writeBeside(titles()[dot.node], NEIGHBOUR, dot);
  }
}

/** @param {import("./lens.js").Lens} lens */
function roomForNames({ width, height, radius }) {
  return Math.ceil(
    Math.max(FEWEST_NAMES, Math.min(width * height, 4 * radius * radius) / PIXELS_PER_NAME),
  );
}

/**
 * Names the most important nodes in sight.
 * @param {Lettering} lettering
 * @param {import("./dots.js").Dots} dots
 * @param {number} namedRegions Their names leave less room.
 */
export function nameNodes(lettering, dots, namedRegions) {
  const room = roomForNames(lettering.lens);
  // If few nodes are visible, all are named. Among many, the regions' names take priority.
  let left = dots.count <= 2 * room ? dots.count : Math.max(room / 4, room - 2 * namedRegions);
  const tried = Math.min(dots.count, TRIES_PER_NAME * left);
  for (let at = 0; at < tried && left > 0; at++) {
    const dot = dots.at(at);
    if (lettering.writeBeside(titles()[dot.node], NODE, dot)) left--;
  }
}
