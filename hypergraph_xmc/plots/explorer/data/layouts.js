// The ways in which the page can lay the nodes out.

import { about } from "./about.js";
import { readJson } from "./blocks.js";

/**
 * @typedef {object} Layout
 * @property {string} key Its name in a link, and in Python.
 * @property {string} title
 * @property {boolean} isMap Whether it is the hyperbolic map, which has rings in place of regions.
 * @property {number} bend 1 in the disk and 0 in the flat plane, so that one formula serves both.
 * @property {string[]} notes
 */

/** @type {Record<string, string>} */
const TITLES = { hyperbolic: "Map", neighbors: "Neighbours", taxonomy: "Tree" };

/** @type {{key: string, curved: boolean, notes: string[]}[]} */
const stored = readJson("layouts");

/** @type {Layout[]} */
export const layouts = stored.map(({ key, curved, notes }) => ({
  key,
  title: TITLES[key],
  isMap: key === "hyperbolic",
  bend: Number(curved),
  notes,
}));

export const OPENING_LAYOUT = layouts[layouts.findIndex(({ key }) => key === about.layout)];
