// Choosing views: keeping a view near the data, and framing a set of nodes.

import { about } from "../data/about.js";
import { isPlaced } from "../data/nodes.js";
import { behind, HOME, scaled, seenFrom } from "../geometry.js";
import { overviewOf, placeOf } from "../layout/sheets.js";

/** @typedef {import("../data/layouts.js").Layout} Layout */
/** @typedef {import("../layout/sheets.js").Sheet} Sheet */
/** @typedef {import("../geometry.js").Point} Point */
/** @typedef {import("../geometry.js").View} View */

const WALLS = 12;
const MARGIN = 0.1;
const MOST_ZOOM = Math.max(20, Math.sqrt(about.placed));
const FRAMED_SAMPLE = 2000;
const FRAMED_SHARE = 0.9;

/** @type {WeakMap<Sheet, ReturnType<typeof fenceAround>>} */
const fences = new WeakMap();

/**
 * Returns a convex polygon around some places and the origin, and the radius that contains them.
 * @param {Float64Array} all
 */
function fenceAround(all) {
  const walls = Array.from({ length: WALLS }, (_, wall) => {
    const [x, y] = [Math.cos((2 * Math.PI * wall) / WALLS), Math.sin((2 * Math.PI * wall) / WALLS)];
    let reach = 0;
    for (let at = 0; at < all.length; at += 2)
      reach = Math.max(reach, x * all[at] + y * all[at + 1]);
    return { x, y, reach: reach + MARGIN };
  });
  let square = MARGIN ** 2;
  for (let at = 0; at < all.length; at += 2)
    square = Math.max(square, all[at] ** 2 + all[at + 1] ** 2);
  return { walls, radius: Math.sqrt(square) };
}

/** @param {number} zoom */
export function boundedZoom(zoom) {
  return Math.max(1, Math.min(MOST_ZOOM, zoom));
}

/**
 * Pulls a view back until its centre is among the nodes, so that they cannot be lost from sight.
 * @param {Sheet} sheet
 * @param {View} view
 * @returns {View}
 */
export function bounded(sheet, { centre, zoom }) {
  const fence = fences.get(sheet) ?? fenceAround(sheet.places());
  fences.set(sheet, fence);
  const { walls, radius } = fence;
  const excesses = walls.map(({ x, y, reach }) => (x * centre[0] + y * centre[1]) / reach);
  const factor = 1 / Math.max(1, Math.hypot(...centre) / radius, ...excesses);
  return { centre: scaled(centre, factor), zoom: boundedZoom(zoom) };
}

/**
 * @param {Point[]} points
 * @returns {Point}
 */
function meanOf(points) {
  const sum = (/** @type {number} */ axis) => points.reduce((total, at) => total + at[axis], 0);
  return scaled([sum(0), sum(1)], 1 / points.length);
}

/**
 * Returns a view that fits most of the given nodes, ignoring a few outliers.
 * @param {Layout} layout
 * @param {number[]} nodes
 */
export function viewOfNodes(layout, nodes) {
  const [sheet, { bend }] = [overviewOf(layout), layout];
  const step = Math.ceil(nodes.length / FRAMED_SAMPLE);
  const points = nodes.filter((_, at) => at % step === 0).map((node) => placeOf(sheet, node));
  // The disk is curved, so the mean is refined by taking it again in a view centred on the first.
  const rough = meanOf(points);
  const centre = behind(bend, rough, meanOf(points.map((point) => seenFrom(bend, rough, point))));
  const radii = Float64Array.from(points, (point) =>
    Math.hypot(...seenFrom(bend, centre, point)),
  ).sort();
  const radius = radii[Math.floor(FRAMED_SHARE * radii.length)];
  // The map is not zoomed, which would put its rings out of sight.
  return bounded(sheet, { centre, zoom: radius > 0 && !layout.isMap ? 0.7 / radius : 1 });
}

/**
 * Returns the view with a node in the middle. On the map, the sheet puts it there.
 * @param {Layout} layout
 * @param {number} node
 * @returns {View}
 */
export function viewOfNode(layout, node, zoom = 1) {
  if (layout.isMap || !isPlaced(node)) return HOME;
  return { centre: placeOf(overviewOf(layout), node), zoom };
}
