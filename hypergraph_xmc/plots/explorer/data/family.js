// A label's relatives in a taxonomy, whose edges lead from child to parent.

import { about } from "./about.js";
import { lazy } from "./blocks.js";
import { ends, neighboursOf } from "./links.js";

const parents = lazy(() => {
  const all = ends();
  const found = new Int32Array(about.total).fill(-1);
  for (let at = 0; at < all.length; at += 2) found[all[at]] = all[at + 1];
  return found;
});

/**
 * Returns a label's parent, that one's parent, and so on up to the root.
 * @param {number} label
 */
export function ancestorsOf(label) {
  const ancestors = [];
  for (let at = parents()[label]; at >= 0; at = parents()[at]) ancestors.push(at);
  return ancestors;
}

/** @param {number} label */
export function childrenOf(label) {
  return neighboursOf(label).filter((other) => parents()[other] === label);
}
