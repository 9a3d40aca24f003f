// The user's actions. Each keeps the filter consistent with the selected node.

import { levels } from "../data/colourings.js";
import { chosenGroups, maskOf, membersOf, scopeOf } from "../data/filters.js";
import { isPlaced, placeOf } from "../data/nodes.js";
import { behind, centreThatShows, HOME, scaled } from "../geometry.js";
import { bounded, boundedZoom, viewOfNodes } from "./framing.js";
import { current, INITIAL, update } from "./store.js";

/** @typedef {import("../data/colourings.js").Colouring} Colouring */
/** @typedef {import("../data/filters.js").Filter} Filter */
/** @typedef {import("../geometry.js").Point} Point */

const NO_FILTER = { filter: INITIAL.filter, adding: false };

/**
 * @param {Filter} filter
 * @param {number} node
 */
export function hides(filter, node) {
  return node >= 0 && filter.length > 0 && !maskOf(filter)[node];
}

/** @param {number} node */
export function selectNode(node) {
  const { filter, view } = current();
  update({
    node,
    ...(hides(filter, node) ? NO_FILTER : {}),
    view: isPlaced(node) ? { centre: placeOf(node), zoom: view.zoom } : view,
  });
}

/** @param {number} level */
function atLevel(level) {
  const { colouring } = current();
  return { level, colouring: colouring.level < 0 ? colouring : levels[level] };
}

/**
 * Shows only some groups. Choosing communities also chooses their level, for the legend's sake.
 * @param {Colouring} colouring
 * @param {number[]} groups
 * @param {Filter} scope What is shown of them, and all that is shown if there are none.
 */
export function selectGroups(colouring, groups, scope = []) {
  const filter = groups.length ? [...scope, { colouring, groups }] : scope;
  if (!filter.length || !membersOf(filter).length) {
    showAll();
    return;
  }
  const adding = current().adding && groups.length > 0 && colouring === current().colouring;
  const level = colouring.level < 0 || !groups.length ? {} : atLevel(colouring.level);
  update({ node: -1, filter, adding, ...level, view: viewOfNodes(membersOf(filter)) });
}

/**
 * Chooses a group within the choices of the other colourings, or takes it away if it was chosen.
 * @param {Colouring} colouring
 * @param {number} group
 * @param {boolean} keepOthers Whether the groups that were chosen beside it stay.
 */
export function toggleGroup(colouring, group, keepOthers) {
  const { filter, node } = current();
  const groups = new Set(chosenGroups(filter, colouring));
  if (!keepOthers && (groups.size > 1 || node >= 0 || !groups.has(group))) groups.clear();
  if (!groups.delete(group)) groups.add(group);
  selectGroups(colouring, [...groups], scopeOf(filter, colouring));
}

/**
 * Chooses a community in place of any other, within the choices of classes and attributes.
 * @param {number} level
 * @param {number} group
 */
export function selectRegion(level, group) {
  const scope = current().filter.filter(({ colouring }) => colouring.level < 0);
  selectGroups(levels[level], [group], scope);
}

export function toggleAdding() {
  update({ adding: !current().adding });
}

export function clearSelection() {
  update({ node: -1, ...NO_FILTER });
}

export function showAll() {
  update({ node: -1, ...NO_FILTER, view: HOME });
}

/** Clears the selected node or, if there is none, the last choice of the filter. */
export function stepOut() {
  const { node, filter } = current();
  const last = filter.at(-1);
  if (node >= 0) selectNode(-1);
  else if (last) selectGroups(last.colouring, [], filter.slice(0, -1));
}

/** @param {Colouring} colouring */
export function colourBy(colouring) {
  update({ colouring, adding: false });
}

/**
 * Chooses a level. Finer communities leave the filter, since neither map nor legend shows them.
 * @param {number} level
 */
export function chooseLevel(level) {
  const filter = current().filter.filter(({ colouring }) => colouring.level <= level);
  update({ ...atLevel(level), filter, adding: false });
}

export function goHome() {
  update({ view: HOME });
}

/**
 * Zooms, keeping the point that appears at `seen` fixed on the screen.
 * @param {number} factor
 * @param {Point} seen
 * @param {import("./store.js").Pace} pace
 */
export function zoomBy(factor, seen = [0, 0], pace = "glide") {
  const { view } = current();
  const zoom = boundedZoom(view.zoom * factor);
  const held = behind(view.centre, seen);
  // Zooming out would otherwise need the point to lie beyond the rim.
  const shrink = Math.min(view.zoom / zoom, 0.98 / Math.hypot(...seen));
  update({ view: bounded({ centre: centreThatShows(held, scaled(seen, shrink)), zoom }) }, pace);
}

/**
 * Moves the centre by some share of the radius of the unzoomed disk.
 * @param {Point} step
 */
export function moveBy(step) {
  const { centre, zoom } = current().view;
  update({ view: bounded({ centre: behind(centre, scaled(step, 1 / zoom)), zoom }) });
}
