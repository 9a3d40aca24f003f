// Communities drawn as pale regions. A region opens, showing its children, once it is large.

import { childrenOfGroup, colourOfGroup, levels } from "../data/colourings.js";
import { sizesWithin } from "../data/filters.js";
import { outlineOf } from "../data/outlines.js";

/** @typedef {import("./lens.js").Lens} Lens */

/**
 * @typedef {object} Region A community as it appears on the screen.
 * @property {number} level
 * @property {number} group
 * @property {Path2D} path
 * @property {number} size The side of a square with its area, in pixels.
 * @property {boolean} open Whether its children are shown in its place.
 */

const OPENING_ZOOM = 1.4;
const OPENING_SHARE = 0.5;
const LEAST_SIZE = 5;
const LEAST_STEP = 2.5;

/**
 * Adds a polygon to a path, skipping corners too close to see. Returns its area, or 0 if it is off
 * the screen.
 * @param {Path2D} path
 * @param {Float64Array} corners
 * @param {Lens} lens
 */
function addPolygon(path, corners, lens) {
  lens.aim(corners[0], corners[1]);
  const kept = [lens.x, lens.y];
  let { x, y } = lens;
  let [left, right, top, bottom] = [x, x, y, y];
  let doubleArea = 0;
  for (let at = 2; at < corners.length; at += 2) {
    lens.aim(corners[at], corners[at + 1]);
    if (Math.abs(lens.x - x) + Math.abs(lens.y - y) < LEAST_STEP) continue;
    doubleArea += (x - kept[0]) * (lens.y - kept[1]) - (lens.x - kept[0]) * (y - kept[1]);
    ({ x, y } = lens);
    kept.push(x, y);
    left = Math.min(left, x);
    right = Math.max(right, x);
    top = Math.min(top, y);
    bottom = Math.max(bottom, y);
  }
  if (right < 0 || left > lens.width || bottom < 0 || top > lens.height) return 0;
  path.moveTo(kept[0], kept[1]);
  for (let at = 2; at < kept.length; at += 2) path.lineTo(kept[at], kept[at + 1]);
  path.closePath();
  return Math.abs(doubleArea) / 2;
}

/**
 * Returns a community's region, if it is in sight, followed by those that it has opened into.
 * @param {Lens} lens
 * @param {import("../data/filters.js").Filter} filter A region of which nothing passes is left out.
 * @param {number} level
 * @param {number} group
 * @returns {Region[]}
 */
function regionsWithin(lens, filter, level, group) {
  if (filter.length && !sizesWithin(filter, levels[level])[group]) return [];
  const polygons = outlineOf(lens.sheet.layout, level, group);
  if (!polygons.length) return [];
  const path = new Path2D();
  const size = Math.sqrt(polygons.reduce((sum, one) => sum + addPolygon(path, one, lens), 0));
  if (size < LEAST_SIZE) return [];
  const large = lens.view.zoom >= OPENING_ZOOM && size > OPENING_SHARE * lens.span;
  const children = large ? childrenOfGroup(levels[level], group) : [];
  const inner = children.flatMap((child) => regionsWithin(lens, filter, level + 1, child));
  return [{ level, group, path, size, open: inner.length > 0 }, ...inner];
}

/**
 * Returns the regions in sight, each before its children.
 * @param {Lens} lens
 * @param {import("../state/store.js").State} state
 */
export function regionsInSight(lens, { filter, level }) {
  if (!levels.length || lens.sheet.layout.isMap) return [];
  return levels[level].names.flatMap((_, group) => regionsWithin(lens, filter, level, group));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Region[]} regions
 * @param {boolean} tinted Regions are grey while the colours stand for something else.
 */
export function paintRegions(context, regions, tinted) {
  for (const { level, group, path, open } of regions) {
    const colour = tinted ? colourOfGroup(levels[level], group) : "#8b939e";
    if (!open) {
      context.globalAlpha = tinted ? 0.15 : 0.08;
      context.fillStyle = colour;
      context.fill(path, "evenodd");
    }
    context.globalAlpha = open ? 0.8 : 0.45;
    context.strokeStyle = colour;
    // A line wider than one pixel takes several times as long without a graphics card.
    context.lineWidth = 1;
    context.stroke(path);
  }
  context.globalAlpha = 1;
}
