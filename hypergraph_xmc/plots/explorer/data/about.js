// General facts about the page's data.

import { readJson } from "./blocks.js";

/**
 * @typedef {object} About
 * @property {string} title
 * @property {"graph" | "taxonomy" | "points"} kind What the edges mean. Bare points have none.
 * @property {string} noun What one point is called.
 * @property {[string, string]} groupNouns What one of the model's groups is called, and several.
 * @property {number} placed Nodes below this number are on the map, and the others are isolated.
 * @property {number} total
 * @property {number} edges How many the model has.
 * @property {boolean} sampled Whether the page holds only some of them.
 * @property {string | null} measure What a node's amount counts, if anything.
 * @property {number} typicalAmount
 * @property {boolean} titled Whether nodes have titles that differ from their ids.
 * @property {string[]} attributes
 * @property {string} layout The layout at the start.
 * @property {number} centre The node in the middle of the map at the start, or −1.
 * @property {number} level The level of communities that the model chose.
 * @property {number} colouring The colouring at the start.
 */

/** @type {About} */
export const about = readJson("about");
