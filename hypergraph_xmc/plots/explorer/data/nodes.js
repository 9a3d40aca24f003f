// What is known of each node. Nodes are numbered from the most important to the least.

import { about } from "./about.js";
import { lazy, readIntegers, readJson } from "./blocks.js";

/** @typedef {string | number | boolean | null} Cell */

export const amounts = lazy(() => readIntegers("amounts"));

/** @type {() => string[]} */
export const ids = lazy(() => readJson("ids"));

/** @type {() => string[]} */
export const titles = about.titled ? lazy(() => readJson("titles")) : ids;

/** @type {{name: string, values: () => Cell[]}[]} */
export const attributes = about.attributes.map((name, index) => ({
  name,
  values: lazy(() => readJson(`attribute-${index}`)),
}));

/** @param {number} node */
export function isPlaced(node) {
  return node >= 0 && node < about.placed;
}

/**
 * Tells whether a node has no links. A linked node can also be off the map, if a huge graph was
 * sampled.
 * @param {number} node
 */
export function isIsolated(node) {
  return !isPlaced(node) && (about.kind !== "graph" || amounts()[node] === 0);
}
