// The user's actions. Each keeps the filter consistent with the selected node.

import { levels } from "../data/colourings.js";
import { chosenGroups, maskOf, membersOf, scopeOf } from "../data/filters.js";
import { isPlaced } from "../data/nodes.js";
import { hasRoutes } from "../data/routes.js";
import { behind, centreThatShows, HOME, scaled } from "../geometry.js";
import { overviewOf, sheetOf } from "../layout/sheets.js";
import { bounded, boundedZoom, viewOfNode, viewOfNodes } from "./framing.js";
import { current, INITIAL, update } from "./store.js";

/** @typedef {import("../data/colourings.js").Colouring} Colouring */
/** @typedef {import("../data/filters.js").Filter} Filter */
/** @typedef {import("../geometry.js").Point} Point */

const NO_NODE = { node: -1, centred: true, target: -1, routing: false };
const NO_FILTER = { filter: INITIAL.filter, adding: false };

/**
 * @param {Filter} filter
 * @param {number} node
 */
export function hides(filter, node) {
  return node >= 0 && filter.length > 0 && !maskOf(filter)[node];
}

/**
 * Returns the view to keep when the selection ends. A view of a centred map does not fit the
 * overview, which takes its place.
 */
function viewWithoutNode() {
  const { layout, view } = current();
  return sheetOf(current()) === overviewOf(layout) ? view : HOME;
}

/** @param {number} node */
function selectNode(node) {
  const { filter, layout, view } = current();
  update({
    ...NO_NODE,
    node,
    ...(hides(filter, node) ? NO_FILTER : {}),
    view: isPlaced(node) ? viewOfNode(layout, node, view.zoom) : viewWithoutNode(),
  });
}

/**
 * Selects a node, or makes it the end of a route from the selected one.
 * @param {number} node
 * @param {boolean} asTarget Whether a route is wanted, although none was asked for before.
 */
export function chooseNode(node, asTarget = false) {
  const { node: source, routing } = current();
  if ((asTarget || routing) && hasRoutes(source) && node >= 0 && node !== source) {
    update({ target: node, routing: false, view: HOME });
  } else {
    selectNode(node);
  }
}

export function toggleRouting() {
  update({ routing: !current().routing });
}

/**
 * Changes the layout, and keeps what is selected in sight.
 * @param {import("../data/layouts.js").Layout} layout
 */
export function chooseLayout(layout) {
  const { node, target, filter } = current();
  const framed = node < 0 && filter.length ? viewOfNodes(layout, membersOf(filter)) : null;
  update({ layout, centred: true, view: framed ?? (target < 0 ? viewOfNode(layout, node) : HOME) });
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
  const view = viewOfNodes(current().layout, membersOf(filter));
  update({ ...NO_NODE, filter, adding, ...level, view });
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
  update({ ...NO_NODE, ...NO_FILTER, view: viewWithoutNode() });
}

export function showAll() {
  update({ ...NO_NODE, ...NO_FILTER, view: HOME });
}

/** Takes back one choice: the route, or else the node, or else the last choice of the filter. */
export function stepOut() {
  const { node, target, routing, filter } = current();
  const last = filter.at(-1);
  if (routing) toggleRouting();
  else if (target >= 0) selectNode(node);
  else if (node >= 0) selectNode(-1);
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
  update({ centred: false, view: HOME });
}

/**
 * @param {import("../geometry.js").View} view
 * @param {import("./store.js").Pace} pace
 */
export function moveTo(view, pace = "glide") {
  update({ view: bounded(sheetOf(current()), view) }, pace);
}

/**
 * Zooms, keeping the point that appears at `seen` fixed on the screen.
 * @param {number} factor
 * @param {Point} seen
 * @param {import("./store.js").Pace} pace
 */
export function zoomBy(factor, seen = [0, 0], pace = "glide") {
  const { layout, view } = current();
  const zoom = boundedZoom(view.zoom * factor);
  const held = behind(layout.bend, view.centre, seen);
  // Zooming out would otherwise need the point to lie beyond the rim.
  const shrink = Math.min(view.zoom / zoom, 0.98 / Math.hypot(...seen));
  moveTo({ centre: centreThatShows(layout.bend, held, scaled(seen, shrink)), zoom }, pace);
}

/**
 * Moves the centre by some share of the radius of the unzoomed disk.
 * @param {Point} step
 */
export function moveBy(step) {
  const { layout, view } = current();
  moveTo({ ...view, centre: behind(layout.bend, view.centre, scaled(step, 1 / view.zoom)) });
}
