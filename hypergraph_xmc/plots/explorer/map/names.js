// Choosing which communities and nodes are named.

import { colourOfGroup, levels, titleOfGroup } from "../data/colourings.js";
import { sizesWithin } from "../data/filters.js";
import { titles } from "../data/nodes.js";
import { anchorOf } from "../data/outlines.js";
import { darkened, INK } from "./ink.js";

/** @typedef {import("./lettering.js").Lettering} Lettering */

const NODE = { size: 11, weight: 400, colour: "#39404a" };
const NEIGHBOUR = { size: 12, weight: 400, colour: INK };
const SELECTED = { size: 14, weight: 700, colour: INK };
const STYLES = { end: SELECTED, step: NEIGHBOUR, relative: NEIGHBOUR, near: NODE };
const SECTOR = { size: 12, weight: 500, colour: INK };
const PIXELS_PER_NAME = 16_000;
const FEWEST_NAMES = 14;
const MOST_REGIONS = 30;
const LEAST_NAMED_SIZE = 28;
const LARGE_SIZE = 150;
const TRIES_PER_NAME = 4;
const LEAST_NAMED_ARC = 4;
const GREATEST_HUBS = 3;
const MOST_SEARCHED = 20_000;

/**
 * Returns the ways to write a region's name. None drops what tells it from another region.
 * @param {{level: number, group: number}} region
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
    lens.aim(...anchorOf(lens.sheet.layout, level, group));
    if (lettering.writeOn(formsOf(region, state.level), style, region, lens)) written++;
  }
  return written;
}

/**
 * Names the widest arcs of the chosen level that hold any of the shown nodes.
 * @param {import("./rim_lettering.js").RimLettering} rim
 * @param {import("./rings.js").Ring[]} rings
 * @param {import("../state/store.js").State} state
 */
export function nameSectors(rim, rings, { level, filter }) {
  const sizes = filter.length ? sizesWithin(filter, levels[level]) : null;
  const arcs = rings.find((ring) => ring.level === level)?.arcs ?? [];
  const named = arcs
    .filter(({ group, span }) => span * rim.radius >= LEAST_NAMED_ARC && sizes?.[group] !== 0)
    .sort((first, second) => second.span - first.span)
    .slice(0, 2 * MOST_REGIONS);
  for (const arc of named) {
    const number = [`#${levels[level].names[arc.group]}`];
    rim.write([...formsOf(arc, level), number], SECTOR, arc);
  }
}

/**
 * Names the nodes in the spotlight, in their order, as far as they fit.
 * @param {Lettering} lettering
 * @param {import("./spotlight.js").Spot[]} spots
 */
export function nameSpotlight(lettering, spots) {
  const named = spots.slice(0, 2 * roomForNames(lettering.lens));
  for (const spot of named) if (["end", "step"].includes(spot.role)) lettering.spare(spot);
  for (const spot of named) lettering.writeBeside(titles()[spot.node], STYLES[spot.role], spot);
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

/**
 * Returns the most important dot in each cell of a grid.
 * @param {import("./dots.js").Dots} dots
 * @param {number} side The side of a cell.
 */
function spreadOut({ count, xs, ys }, side) {
  /** @type {Map<number, number>} */
  const leaders = new Map();
  for (let at = 0; at < Math.min(count, MOST_SEARCHED); at++) {
    const cell = Math.floor(xs[at] / side) * MOST_SEARCHED + Math.floor(ys[at] / side);
    if (!leaders.has(cell)) leaders.set(cell, at);
  }
  return leaders.values();
}

/**
 * Names the hubs of the map, which crowd in its middle, and then nodes all over it.
 * @param {Lettering} lettering
 * @param {import("./dots.js").Dots} dots
 */
export function nameNodesOfMap(lettering, dots) {
  const room = roomForNames(lettering.lens);
  const first = [...Array(Math.min(dots.count, TRIES_PER_NAME * room)).keys()];
  const isFew = first.length === dots.count;
  const write = (/** @type {number} */ at) =>
    lettering.writeBeside(titles()[dots.nodes[at]], NODE, dots.at(at));
  // The greatest hubs are hemmed in, so their names alone may cover lesser dots.
  const greatest = first.splice(0, GREATEST_HUBS);
  for (const at of greatest) lettering.spare(dots.at(at));
  for (const at of greatest) write(at);
  for (const at of isFew ? first : first.slice(0, room / 2)) lettering.spare(dots.at(at));
  const spread = isFew ? [] : spreadOut(dots, 0.8 * Math.sqrt(PIXELS_PER_NAME));
  let left = isFew ? dots.count : 1.5 * room;
  for (const at of new Set([...first.slice(0, room / 2), ...spread, ...first])) {
    if (left > 0 && at >= GREATEST_HUBS && write(at)) left--;
  }
}
