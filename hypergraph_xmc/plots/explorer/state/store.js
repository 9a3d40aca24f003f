// The single state that the map, the panel and the URL all reflect.

import { about } from "../data/about.js";
import { colourings } from "../data/colourings.js";
import { OPENING_LAYOUT } from "../data/layouts.js";
import { HOME } from "../geometry.js";

/**
 * @typedef {object} State
 * @property {number} node The selected node, or −1. It always passes the filter.
 * @property {boolean} centred Whether the hyperbolic map is seen from that node, if it has no route.
 * @property {number} target Where the route from that node should lead, or −1.
 * @property {boolean} routing Whether the next node to be chosen is the target, as it is with Shift.
 * @property {import("../data/layouts.js").Layout} layout
 * @property {import("../data/filters.js").Filter} filter It is empty while all nodes are shown.
 * @property {boolean} adding Whether a row of the legend adds to the filter, as it does with Shift.
 * @property {import("../data/colourings.js").Colouring} colouring
 * @property {number} level The level of communities in use.
 * @property {import("../geometry.js").View} view Where the map is, or where it is gliding to.
 */

/** @typedef {"glide" | "follow"} Pace A view that follows a finger must not lag behind it. */
/** @typedef {(state: State, previous: State, pace: Pace) => void} Listener */

/** @type {State} */
export const INITIAL = {
  node: about.centre,
  centred: true,
  target: -1,
  routing: false,
  layout: OPENING_LAYOUT,
  filter: [],
  adding: false,
  colouring: colourings[about.colouring],
  level: about.level,
  view: HOME,
};

let state = INITIAL;

/** @type {Listener[]} */
const listeners = [];

export function current() {
  return state;
}

/**
 * @param {Partial<State>} changes
 * @param {Pace} pace
 */
export function update(changes, pace = "glide") {
  const previous = state;
  state = { ...state, ...changes };
  for (const listener of listeners) listener(state, previous, pace);
}

/** @param {Listener} listener */
export function subscribe(listener) {
  listeners.push(listener);
}

/**
 * Shows the state now, and again whenever one of some fields changes.
 * @param {(keyof State)[]} fields
 * @param {(state: State) => void} show
 */
export function watch(fields, show) {
  subscribe((next, previous) => {
    if (fields.some((field) => next[field] !== previous[field])) show(next);
  });
  show(state);
}
