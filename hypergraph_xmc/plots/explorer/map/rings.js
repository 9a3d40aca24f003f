// The rings round the map: one for each level of communities, with an arc for each community.

import { colourOfGroup, levels } from "../data/colourings.js";
import { sizesWithin } from "../data/filters.js";
import { TURN } from "../geometry.js";

/** @typedef {import("./lens.js").Lens} Lens */
/** @typedef {import("../state/store.js").State} State */

/** @typedef {{level: number, group: number, start: number, span: number}} Arc In radians. */
/** @typedef {{level: number, inner: number, outer: number, arcs: Arc[]}} Ring In pixels. */

const GREY = "#a9b0ba";
const GAP = 1.5;
const LEAST_LENGTH = 0.4;
// A ring with more arcs than this would show only their borders.
const MOST_ARCS = 400;
// The chosen level is this many times as thick as another, and takes at most this share of all.
const THICKNESS = 2.5;
const LARGEST_SHARE = 0.5;

/**
 * Returns an angle as one between 0 and a whole turn.
 * @param {number} angle
 */
function wrapped(angle) {
  return angle - TURN * Math.floor(angle / TURN);
}

/**
 * Returns the arcs of a level that are long enough to see.
 * @param {Lens} lens
 * @param {number} level
 */
function arcsOf(lens, level) {
  const borders = lens.sheet.rings[level]();
  /** @type {Arc[]} */
  const arcs = [];
  for (let group = 0; 2 * group < borders.length; group++) {
    const start = lens.onRim(borders[2 * group]);
    const span = lens.onRim(borders[2 * group + 1]) - start;
    if (span * lens.radius > LEAST_LENGTH) arcs.push({ level, group, start, span });
  }
  return arcs;
}

/**
 * Returns the rings, from the coarsest level outwards.
 * @param {Lens} lens
 * @param {number} chosen The level in use, which is always among them.
 * @returns {Ring[]}
 */
export function ringsInSight(lens, chosen) {
  if (2 * lens.radius > Math.hypot(lens.width, lens.height)) return [];
  const drawn = [...lens.sheet.rings.keys()].filter((level) => {
    const count = levels[level].names.length;
    return level === chosen || (count > 1 && count <= MOST_ARCS);
  });
  const thin =
    lens.ringRoom * Math.min(LARGEST_SHARE / THICKNESS, 1 / (drawn.length - 1 + THICKNESS));
  let outer = lens.radius + GAP;
  return drawn.map((level) => {
    const inner = outer + Math.min(GAP, thin / 3);
    outer += level === chosen ? THICKNESS * thin : thin;
    return { level, inner, outer, arcs: arcsOf(lens, level) };
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Lens} lens
 * @param {Ring[]} rings
 * @param {State} state Arcs are grey while the colours stand for something else.
 */
export function paintRings(
  context,
  { width, height },
  rings,
  { colouring, filter, level: chosen },
) {
  for (const { level, inner, outer, arcs } of rings) {
    const sizes = filter.length ? sizesWithin(filter, levels[level]) : null;
    const opacity = level === chosen ? 1 : 0.6;
    context.lineWidth = outer - inner;
    for (const { group, start, span } of arcs) {
      const gap = Math.min(0.6 / outer, span / 6);
      context.globalAlpha = sizes && !sizes[group] ? opacity / 5 : opacity;
      context.strokeStyle = colouring.level < 0 ? GREY : colourOfGroup(levels[level], group);
      context.beginPath();
      context.arc(width / 2, height / 2, (inner + outer) / 2, gap - start - span, -start - gap);
      context.stroke();
    }
  }
  context.globalAlpha = 1;
}

/**
 * Returns the arc at a pixel, if there is one.
 * @param {Lens} lens
 * @param {Ring[]} rings
 * @param {import("../geometry.js").Point} pixel
 * @param {number} slack How far beyond the last ring it may be.
 */
export function arcAt({ width, height, radius }, rings, [x, y], slack) {
  const reach = Math.hypot(x - width / 2, y - height / 2);
  if (reach < radius) return undefined;
  const angle = Math.atan2(height / 2 - y, x - width / 2);
  const ring = rings.find(({ outer }, at) => reach <= outer + (rings[at + 1] ? 0 : slack));
  return ring?.arcs.find(({ start, span }) => wrapped(angle - start) <= span);
}
