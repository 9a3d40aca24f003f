// Filters: which nodes pass one, and how those divide among the groups of a colouring.

import { about } from "./about.js";

/** @typedef {import("./colourings.js").Colouring} Colouring */
/** @typedef {{colouring: Colouring, groups: number[]}} Choice Some groups of one colouring. */
/** @typedef {Choice[]} Filter A node must match every choice. Each has its own colouring. */

/**
 * Remembers a result for each filter, since painting and hovering ask for it again and again.
 * @template Value
 * @param {(filter: Filter) => Value} compute
 * @returns {(filter: Filter) => Value}
 */
function perFilter(compute) {
  const known = new WeakMap();
  return (filter) => {
    if (!known.has(filter)) known.set(filter, compute(filter));
    return known.get(filter);
  };
}

/** Returns, for each node on the map, whether it passes a filter. */
export const maskOf = perFilter((filter) => {
  const mask = new Uint8Array(about.placed).fill(1);
  for (const { colouring, groups } of filter) {
    const own = colouring.groups();
    const wanted = new Set(groups);
    for (let node = 0; node < mask.length; node++) if (!wanted.has(own[node])) mask[node] = 0;
  }
  return mask;
});

export const membersOf = perFilter((filter) => {
  const mask = maskOf(filter);
  const members = [];
  for (let node = 0; node < mask.length; node++) if (mask[node]) members.push(node);
  return members;
});

const tallies = perFilter(() => /** @type {Map<Colouring, Int32Array>} */ (new Map()));

/**
 * Returns how many members of each group pass a filter.
 * @param {Filter} filter
 * @param {Colouring} colouring
 */
export function sizesWithin(filter, colouring) {
  let sizes = filter.length ? tallies(filter).get(colouring) : colouring.sizes();
  if (!sizes) {
    sizes = new Int32Array(colouring.names.length);
    const groups = colouring.groups();
    for (const node of membersOf(filter)) if (groups[node] >= 0) sizes[groups[node]]++;
    tallies(filter).set(colouring, sizes);
  }
  return sizes;
}

/**
 * @param {Filter} filter
 * @param {Colouring} colouring
 */
export function chosenGroups(filter, colouring) {
  return filter.find((choice) => choice.colouring === colouring)?.groups ?? [];
}

/**
 * Returns the filter within which a colouring's groups are counted and chosen: all other choices.
 * @param {Filter} filter
 * @param {Colouring} colouring
 */
export function scopeOf(filter, colouring) {
  return filter.filter((choice) => choice.colouring !== colouring);
}

/**
 * Returns a choice that gives the same nodes as the whole filter, if there is one. A community
 * that was chosen within its parent is an example.
 * @param {Filter} filter
 */
export function decisiveChoice(filter) {
  return filter.findLast(({ colouring, groups }) => {
    const size = groups.reduce((sum, group) => sum + colouring.sizes()[group], 0);
    return size === membersOf(filter).length;
  });
}
