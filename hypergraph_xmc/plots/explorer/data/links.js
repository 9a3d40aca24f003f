// Questions about the edges: neighbours, links that may be missing, and ties between groups.

import { about } from "./about.js";
import { lazy, readIntegers } from "./blocks.js";
import { maskOf } from "./filters.js";

/** The two ends of each edge, interleaved. The order is random, so any prefix is a sample. */
export const ends = lazy(() => readIntegers("edges"));

const adjacency = lazy(() => {
  const all = ends();
  const starts = new Int32Array(about.total + 1);
  for (let at = 0; at < all.length; at++) starts[all[at] + 1]++;
  for (let node = 0; node < about.total; node++) starts[node + 1] += starts[node];
  const next = starts.slice();
  const others = new Int32Array(all.length);
  for (let at = 0; at < all.length; at++) others[next[all[at]]++] = all[at ^ 1];
  return { starts, others };
});

/** @param {number} node */
function linkedTo(node) {
  const { starts, others } = adjacency();
  return others.subarray(starts[node], starts[node + 1]);
}

/**
 * Returns a node's neighbours, the most important first.
 * @param {number} node
 */
export function neighboursOf(node) {
  return [...linkedTo(node).toSorted()];
}

/**
 * Ranks the nodes two steps away by resource allocation: each shared neighbour adds the inverse of
 * its degree, because sharing a hub is weak evidence.
 * @param {number} node
 * @param {number} count
 */
export function suggestedLinks(node, count) {
  const known = new Set(linkedTo(node)).add(node);
  /** @type {Map<number, {node: number, score: number, shared: number}>} */
  const candidates = new Map();
  for (const neighbour of neighboursOf(node)) {
    const onward = linkedTo(neighbour);
    for (const other of onward) {
      if (known.has(other)) continue;
      const candidate = candidates.get(other) ?? { node: other, score: 0, shared: 0 };
      candidate.score += 1 / onward.length;
      candidate.shared++;
      candidates.set(other, candidate);
    }
  }
  return [...candidates.values()]
    .sort((first, second) => second.score - first.score || first.node - second.node)
    .slice(0, count);
}

/**
 * Counts the edges among a filter's members, those of each member, and those that lead out to each
 * group of a colouring.
 * @param {import("./filters.js").Filter} filter
 * @param {import("./colourings.js").Colouring} colouring
 */
export function tiesOf(filter, colouring) {
  const all = ends();
  const mask = maskOf(filter);
  const groups = colouring.groups();
  const innerDegrees = new Int32Array(about.placed);
  /** @type {Map<number, number>} */
  const toGroups = new Map();
  let innerEnds = 0;
  let outward = 0;
  for (let at = 0; at < all.length; at++) {
    if (!mask[all[at]]) continue;
    const other = all[at ^ 1];
    if (mask[other]) {
      innerDegrees[all[at]]++;
      innerEnds++;
    } else {
      outward++;
      if (groups[other] >= 0) toGroups.set(groups[other], (toGroups.get(groups[other]) ?? 0) + 1);
    }
  }
  return { within: innerEnds / 2, outward, innerDegrees, toGroups };
}
