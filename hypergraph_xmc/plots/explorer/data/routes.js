// Greedy routes on the map, as in metrics/routing.py.

import { about } from "./about.js";
import { distance } from "./coordinates.js";
import { neighboursOf } from "./links.js";
import { isPlaced } from "./nodes.js";

/**
 * Tells whether routes can start at a node. A page of labels lacks the edges of their graph.
 * @param {number} node
 */
export function hasRoutes(node) {
  return about.kind === "graph" && isPlaced(node);
}

/**
 * Returns the neighbour that is nearest to the target, or the node itself if it has none.
 * @param {number} node
 * @param {number} target
 */
function nextHop(node, target) {
  let [best, least] = [node, Infinity];
  for (const other of neighboursOf(node)) {
    if (other === target) return target;
    const length = distance(other, target);
    if (length < least) [best, least] = [other, length];
  }
  return best;
}

/**
 * Returns the nodes along a route. It ends at the target, or before it would loop.
 * @param {number} source
 * @param {number} target
 */
export function greedyRoute(source, target) {
  if (!isPlaced(target)) return [source];
  const route = new Set([source]);
  let at = source;
  while (at !== target) {
    at = nextHop(at, target);
    if (route.has(at)) break;
    route.add(at);
  }
  return [...route];
}
