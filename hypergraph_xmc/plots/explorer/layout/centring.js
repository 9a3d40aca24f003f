// The map as it is seen from one node. This follows `overview_from` in maps/overview.py.

import { angles, bearingOfRim, coordinatesFrom } from "../data/coordinates.js";
import { TURN } from "../geometry.js";
import { sortingOrder } from "./sorting.js";

const RIM = 0.96;
const NEAR = 8;

/**
 * Returns how many values are less than a given one.
 * @param {Float64Array} values
 * @param {Int32Array} order The indices that sort them.
 * @param {number} value
 */
function countBelow(values, order, value) {
  let [low, high] = [0, order.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[order[middle]] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Divides the circle among the nodes, with more room for near ones. Returns where each part starts,
 * and where the last one ends.
 * @param {Int32Array} order The nodes by direction.
 * @param {Int32Array} nearness
 */
function partsOfCircle(order, nearness) {
  const sums = new Float64Array(order.length + 1);
  for (let at = 0; at < order.length; at++) {
    const rank = nearness[order[at]];
    sums[at + 1] = sums[at] + (rank > 0 ? 1 / (rank + NEAR) : 0);
  }
  const scale = TURN / Math.max(sums[order.length], 1e-9);
  return sums.map((sum) => sum * scale);
}

/**
 * Returns the nodes' places, the nodes from the nearest on, and where each true angle of the rim
 * is drawn.
 * @param {number} centre
 */
export function centredOn(centre) {
  const { distances, bearings } = coordinatesFrom(centre);
  const count = distances.length;
  const own = angles()[centre];
  // The node itself comes first, even if others share its place.
  distances[centre] = -1;
  const nearest = sortingOrder(distances);
  const nearness = new Int32Array(count);
  for (let rank = 0; rank < count; rank++) nearness[nearest[rank]] = rank;
  const order = sortingOrder(bearings);
  const parts = partsOfCircle(order, nearness);
  const farthest = Math.log1p(Math.max(count - 1, 1) / NEAR);
  const places = new Float64Array(2 * count);
  for (let at = 0; at < count; at++) {
    const node = order[at];
    const radius = RIM * Math.sqrt(Math.log1p(nearness[node] / NEAR) / farthest);
    const angle = own + (parts[at] + parts[at + 1]) / 2;
    places[2 * node] = radius * Math.cos(angle);
    places[2 * node + 1] = radius * Math.sin(angle);
  }
  // Whole turns are kept, so that an arc still ends after it starts.
  const onRim = (/** @type {number} */ angle) => {
    const laps = TURN * Math.floor((angle - own) / TURN);
    const bearing = bearingOfRim(centre, angle - own - laps);
    return own + laps + parts[countBelow(bearings, order, bearing)];
  };
  return { places, nearest, onRim };
}
