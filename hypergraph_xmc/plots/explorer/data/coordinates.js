// The true radius and angle of each node on the map. The formulas follow data/coordinates.py.

import { lazy, readFloats } from "./blocks.js";

const LARGEST_RADIUS = 300;

const radii = lazy(() => readFloats("radii"));
export const angles = lazy(() => readFloats("angles"));

/**
 * Applies the law of cosines to half the distance, so that nothing cancels.
 * @param {number} gap The difference of the radii.
 * @param {number} across The product of their sinh and the squared sine of half the angle.
 */
function lengthOf(gap, across) {
  return 2 * Math.asinh(Math.sqrt(Math.sinh(gap / 2) ** 2 + across));
}

/**
 * @param {number} first
 * @param {number} second
 */
export function distance(first, second) {
  const [one, other] = [radii()[first], radii()[second]];
  const half = Math.sin((angles()[first] - angles()[second]) / 2) ** 2;
  return lengthOf(one - other, Math.sinh(one) * Math.sinh(other) * half);
}

/**
 * Applies the translation that takes a node to the origin. The new angles are counted from the
 * direction of the old origin. Most are tiny, and so they keep their digits.
 * @param {number} centre
 */
export function coordinatesFrom(centre) {
  const [radius, angle] = [radii(), angles()];
  const own = radius[centre];
  const [ownSinh, ownCosh] = [Math.sinh(own), Math.cosh(own)];
  const distances = new Float64Array(radius.length);
  const bearings = new Float64Array(radius.length);
  for (let node = 0; node < radius.length; node++) {
    const turn = angle[node] - angle[centre];
    const gap = own - radius[node];
    const sinh = Math.sinh(radius[node]);
    const half = Math.sin(turn / 2) ** 2;
    distances[node] = Math.min(LARGEST_RADIUS, lengthOf(gap, ownSinh * sinh * half));
    bearings[node] = Math.atan2(-sinh * Math.sin(turn), Math.sinh(gap) + 2 * ownCosh * sinh * half);
  }
  return { distances, bearings };
}

/**
 * Returns the angle that `coordinatesFrom` would give a point of the rim.
 * @param {number} centre
 * @param {number} turn The point's angle, counted from that of the centre.
 */
export function bearingOfRim(centre, turn) {
  const own = radii()[centre];
  return Math.atan2(-Math.sin(turn), 2 * Math.cosh(own) * Math.sin(turn / 2) ** 2 - Math.exp(-own));
}
