// The regions of the communities. They come early in the file, so they can be painted first.

import { lazy, readIntegers, readPlaces } from "./blocks.js";
import { levels } from "./colourings.js";
import { layouts } from "./layouts.js";

/** @typedef {import("./layouts.js").Layout} Layout */

const shapes = layouts.map(({ key }) =>
  levels.map(({ level }) =>
    lazy(() => ({
      anchors: readPlaces(`anchors-${key}-${level}`),
      corners: readPlaces(`corners-${key}-${level}`),
      firstCorners: readIntegers(`first-corners-${key}-${level}`),
      firstPolygons: readIntegers(`first-polygons-${key}-${level}`),
    })),
  ),
);

/**
 * Returns the polygons around a community, as interleaved x and y. A tiny community has none.
 * @param {Layout} layout
 * @param {number} level
 * @param {number} group
 */
export function outlineOf(layout, level, group) {
  const { corners, firstCorners, firstPolygons } = shapes[layouts.indexOf(layout)][level]();
  const polygons = [];
  for (let at = firstPolygons[group]; at < firstPolygons[group + 1]; at++) {
    polygons.push(corners.subarray(2 * firstCorners[at], 2 * firstCorners[at + 1]));
  }
  return polygons;
}

/**
 * Returns where a community's name goes.
 * @param {Layout} layout
 * @param {number} level
 * @param {number} group
 * @returns {import("../geometry.js").Point}
 */
export function anchorOf(layout, level, group) {
  const { anchors } = shapes[layouts.indexOf(layout)][level]();
  return [anchors[2 * group], anchors[2 * group + 1]];
}
