// Choosing views: one that stays with the data, and one that shows a set of nodes.

import { about } from "../data/about.js";
import { lazy } from "../data/blocks.js";
import { placeOf, places } from "../data/nodes.js";
import { behind, scaled, seenFrom } from "../geometry.js";

/** @typedef {import("../geometry.js").Point} Point */
/** @typedef {import("../geometry.js").View} View */

const SECTORS = 24;
const LEAST_REACH = 0.3;
const MOST_ZOOM = Math.max(20, Math.sqrt(about.placed));
const FRAMED_SAMPLE = 2000;
const FRAMED_SHARE = 0.9;

/**
 * @param {number} x
 * @param {number} y
 */
function sectorOf(x, y) {
  return ((Math.atan2(y, x) / (2 * Math.PI) + 1) * SECTORS) % SECTORS;
}

/** How far out the nodes lie on either side of each boundary between two sectors. */
const reaches = lazy(() => {
  const all = places();
  const squares = new Float64Array(SECTORS).fill(LEAST_REACH ** 2);
  for (let at = 0; at < all.length; at += 2) {
    const sector = Math.floor(sectorOf(all[at], all[at + 1]));
    squares[sector] = Math.max(squares[sector], all[at] ** 2 + all[at + 1] ** 2);
  }
  return squares.map((square, at) => Math.sqrt(Math.max(square, squares[(at || SECTORS) - 1])));
});

/** @param {number} zoom */
export function boundedZoom(zoom) {
  return Math.max(1, Math.min(MOST_ZOOM, zoom));
}

/**
 * Returns the nearest view whose centre is no farther out than the nodes in its direction.
 * @param {View} view
 * @returns {View}
 */
export function bounded({ centre, zoom }) {
  const sector = sectorOf(...centre);
  const [before, share] = [Math.floor(sector), sector % 1];
  const reach = (1 - share) * reaches()[before] + share * reaches()[(before + 1) % SECTORS];
  const factor = Math.min(1, reach / Math.hypot(...centre));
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
 * Returns a view that most of some nodes fill. A few strays do not make it wider.
 * @param {number[]} nodes
 */
export function viewOfNodes(nodes) {
  const step = Math.ceil(nodes.length / FRAMED_SAMPLE);
  const points = nodes.filter((_, at) => at % step === 0).map(placeOf);
  // The disk is not flat, so the mean is taken again as it is seen from the first one.
  const rough = meanOf(points);
  const centre = behind(rough, meanOf(points.map((point) => seenFrom(rough, point))));
  const radii = Float64Array.from(points, (point) => Math.hypot(...seenFrom(centre, point))).sort();
  const radius = radii[Math.floor(FRAMED_SHARE * radii.length)];
  return bounded({ centre, zoom: radius > 0 ? 0.7 / radius : 1 });
}
