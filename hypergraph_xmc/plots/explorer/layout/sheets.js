// Sheets: where the nodes and the arcs lie in the plane, before a view pans and zooms it.

import { lazy, readFloats, readPlaces } from "../data/blocks.js";
import { levels } from "../data/colourings.js";
import { layouts } from "../data/layouts.js";
import { isPlaced } from "../data/nodes.js";
import { centredOn } from "./centring.js";

/** @typedef {import("../data/layouts.js").Layout} Layout */

/**
 * @typedef {object} Sheet
 * @property {Layout} layout
 * @property {() => Float64Array} places Interleaved x and y.
 * @property {(() => Float64Array)[]} rings For each level of a map, where its arcs start and end.
 * @property {Int32Array} nearest If a node is in the middle, all nodes from that one outwards.
 */

/** @type {Sheet[]} */
const overviews = layouts.map((layout) => ({
  layout,
  places: lazy(() => readPlaces(`places-${layout.key}`)),
  rings: layout.isMap
    ? levels.map(({ level }) => lazy(() => readFloats(`borders-${layout.key}-${level}`)))
    : [],
  nearest: new Int32Array(),
}));

/** @type {Sheet | null} A sheet is large, so only the last centred one is kept. */
let remembered = null;

/**
 * @param {Layout} layout
 * @param {number} node
 * @returns {Sheet}
 */
function centredSheet(layout, node) {
  const { places, nearest, onRim } = centredOn(node);
  const rings = levels.map(({ level }) =>
    lazy(() => readFloats(`true-borders-${layout.key}-${level}`).map(onRim)),
  );
  return { layout, places: () => places, rings, nearest };
}

/** @param {Layout} layout */
export function overviewOf(layout) {
  return overviews[layouts.indexOf(layout)];
}

/**
 * Returns the sheet to show. A route lies on the overview, since a centred map crowds its far end.
 * @param {{layout: Layout, node: number, centred: boolean, target: number}} state
 */
export function sheetOf({ layout, node, centred, target }) {
  if (!layout.isMap || !centred || !isPlaced(node) || target >= 0) return overviewOf(layout);
  if (remembered?.nearest[0] !== node) remembered = centredSheet(layout, node);
  return remembered;
}

/**
 * @param {Sheet} sheet
 * @param {number} node
 * @returns {import("../geometry.js").Point}
 */
export function placeOf({ places }, node) {
  return [places()[2 * node], places()[2 * node + 1]];
}

/**
 * @param {Float64Array} from
 * @param {Float64Array} to
 * @param {number} share
 */
function blend(from, to, share, into = new Float64Array(to.length)) {
  for (let at = 0; at < to.length; at++) into[at] = from[at] + share * (to[at] - from[at]);
  return into;
}

/**
 * Returns a function that gives the sheet at some share of the way between two of one layout.
 * @param {Sheet} from
 * @param {Sheet} to
 * @returns {(share: number) => Sheet}
 */
export function sheetsBetween(from, to) {
  if (from === to) return () => to;
  const places = new Float64Array(to.places().length);
  return (share) => {
    blend(from.places(), to.places(), share, places);
    const rings = to.rings.map((ring, level) => blend(from.rings[level](), ring(), share));
    return { ...to, places: () => places, rings: rings.map((ring) => () => ring) };
  };
}
