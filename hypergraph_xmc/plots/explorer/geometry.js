// Geometry of the view. Points are complex numbers, and a view with centre c shows z at (z − c) /
// (1 − c̄z). Views never rotate the map, so up stays up after any drag. The bend is 1 in the disk
// and 0 in the flat plane.

/** @typedef {[number, number]} Point */
/** @typedef {{centre: Point, zoom: number}} View */

export const TURN = 2 * Math.PI;

/** @type {View} */
export const HOME = { centre: [0, 0], zoom: 1 };

/**
 * @param {Point} point
 * @param {number} factor
 * @returns {Point}
 */
export function scaled([x, y], factor) {
  return [x * factor, y * factor];
}

/**
 * Returns where a point appears when `centre` is in the middle.
 * @param {number} bend
 * @param {Point} centre
 * @param {Point} point
 * @returns {Point}
 */
export function seenFrom(bend, [centreX, centreY], [x, y]) {
  const real = 1 - bend * (centreX * x + centreY * y);
  const imaginary = bend * (centreY * x - centreX * y);
  const [dx, dy] = [x - centreX, y - centreY];
  const square = real * real + imaginary * imaginary;
  return [(dx * real + dy * imaginary) / square, (dy * real - dx * imaginary) / square];
}

/**
 * Undoes `seenFrom`.
 * @param {number} bend
 * @param {Point} centre
 * @param {Point} seen
 */
export function behind(bend, centre, seen) {
  return seenFrom(bend, scaled(centre, -1), seen);
}

/**
 * Returns the centre from which a point appears at a given place.
 * @param {number} bend
 * @param {Point} point
 * @param {Point} seen
 * @returns {Point}
 */
export function centreThatShows(bend, [x, y], [seenX, seenY]) {
  const pointRoom = 1 - bend * (x * x + y * y);
  const seenRoom = 1 - bend * (seenX * seenX + seenY * seenY);
  const divisor = 1 - (1 - pointRoom) * (1 - seenRoom);
  return scaled([x * seenRoom - seenX * pointRoom, y * seenRoom - seenY * pointRoom], 1 / divisor);
}

/**
 * Returns the view at some share of the way between two, along their geodesic.
 * @param {number} bend
 * @param {View} from
 * @param {View} to
 * @param {number} share
 * @returns {View}
 */
export function viewBetween(bend, from, to, share) {
  const target = seenFrom(bend, from.centre, to.centre);
  const length = Math.hypot(...target) || 1;
  const reached = bend
    ? Math.tanh(share * Math.atanh(Math.min(length, 1 - 1e-12)))
    : share * length;
  return {
    centre: behind(bend, from.centre, scaled(target, reached / length)),
    zoom: from.zoom * (to.zoom / from.zoom) ** share,
  };
}
