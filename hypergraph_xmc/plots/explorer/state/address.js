// Keeping the state in the URL, so that links and the Back button restore a view.

import { about } from "../data/about.js";
import { colourings, levels } from "../data/colourings.js";
import { membersOf } from "../data/filters.js";
import { layouts } from "../data/layouts.js";
import { ids } from "../data/nodes.js";
import { hasRoutes } from "../data/routes.js";
import { notify } from "../dom.js";
import { HOME } from "../geometry.js";
import { sheetOf } from "../layout/sheets.js";
import { filterInWords, groupNouns, shortened } from "../wording.js";
import { hides } from "./actions.js";
import { bounded, viewOfNode } from "./framing.js";
import { current, INITIAL, subscribe, update } from "./store.js";

/** @typedef {import("./store.js").State} State */

// Browsers limit how often the URL may change, so changes during a drag are debounced.
const SETTLING_MILLISECONDS = 250;
const LONGEST_NAME = 40;
const MOST_REPORTED = 4;

/** A notebook shows the page in a frame that has no address of its own. */
export const HAS_ADDRESS = location.protocol !== "about:";

/**
 * Returns the URL fragment for a state. It uses names and not indices, so that a link still works
 * after the page is regenerated.
 * @param {State} state
 */
function fragmentOf({ node, centred, target, filter, colouring, level, layout, view }) {
  const fields = new URLSearchParams();
  if (node >= 0) fields.set("node", ids()[node]);
  if (target >= 0) fields.set("to", ids()[target]);
  if (node >= 0 && layout.isMap && !centred) fields.set("centred", "no");
  // An empty fragment would bring back the node that the page opened on.
  if (layout !== INITIAL.layout || (node < 0 && INITIAL.node >= 0))
    fields.set("layout", layout.key);
  for (const choice of filter) {
    fields.append("of", choice.colouring.key);
    for (const group of choice.groups) fields.append("group", choice.colouring.names[group]);
  }
  if (colouring !== INITIAL.colouring) fields.set("colour", colouring.key);
  if (level !== INITIAL.level) fields.set("level", levels[level].key);
  if (view !== HOME) {
    const numbers = [...view.centre.map((part) => part.toFixed(9)), view.zoom.toFixed(3)];
    fields.set("view", numbers.map(Number).join("_"));
  }
  return fields.toString();
}

/** @param {State} state */
export function linkTo(state) {
  return Object.assign(new URL(location.href), { hash: fragmentOf(state) }).href;
}

/** @typedef {(kind: string, name: string) => void} Report Is told what the page lacks. */

/**
 * @template {{key: string}} Named
 * @param {string} kind
 * @param {Named[]} among
 * @param {string | null} key
 * @param {Report} report
 */
function called(kind, among, key, report) {
  const found = among.find((one) => one.key === key);
  if (!found && key !== null) report(kind, key);
  return found;
}

/**
 * @param {string | null} id
 * @param {Report} report
 */
function nodeCalled(id, report) {
  const node = id === null ? -1 : ids().indexOf(id);
  if (id !== null && node < 0) report(about.noun, id);
  return node;
}

/**
 * Reads a filter, in which each group belongs to the colouring that was named last before it.
 * @param {URLSearchParams} fields
 * @param {Report} report
 */
function filterIn(fields, report) {
  /** @type {Map<import("../data/colourings.js").Colouring, Set<number>>} */
  const chosen = new Map();
  let colouring;
  for (const [field, name] of fields) {
    if (field === "of") colouring = called("colouring", colourings, name, report);
    if (field !== "group" || !colouring) continue;
    const group = colouring.names.indexOf(name);
    if (colouring.sizes()[group] > 0) {
      chosen.set(colouring, (chosen.get(colouring) ?? new Set()).add(group));
    } else {
      report(groupNouns(colouring)[0], name);
    }
  }
  const filter = [...chosen].map(([colouring, groups]) => ({ colouring, groups: [...groups] }));
  if (!filter.length || membersOf(filter).length) return filter;
  report(`${about.noun}s in`, filterInWords(filter));
  return [];
}

/**
 * @param {URLSearchParams} fields
 * @param {State} state
 */
function viewIn(fields, state) {
  const [x, y, zoom] = (fields.get("view") ?? "").split("_").map(Number);
  if ([x, y, zoom].every(Number.isFinite)) return bounded(sheetOf(state), { centre: [x, y], zoom });
  return state.target < 0 ? viewOfNode(state.layout, state.node) : HOME;
}

/**
 * Reads a fragment. Whatever is damaged or unknown in it keeps its initial value.
 * @param {string} fragment
 * @returns {{state: State, unknown: string[]}}
 */
function read(fragment) {
  const fields = new URLSearchParams(fragment);
  /** @type {string[]} */
  const unknown = [];
  /** @type {Report} */
  const report = (kind, name) => unknown.push(`${kind} “${shortened(name, LONGEST_NAME)}”`);
  const node = fragment ? nodeCalled(fields.get("node"), report) : INITIAL.node;
  const target = hasRoutes(node) ? nodeCalled(fields.get("to"), report) : -1;
  const filter = filterIn(fields, report);
  const colouring =
    called("colouring", colourings, fields.get("colour"), report) ?? INITIAL.colouring;
  const level = called("level", levels, fields.get("level"), report)?.level ?? INITIAL.level;
  const state = {
    ...INITIAL,
    node,
    centred: fields.get("centred") !== "no",
    target: target === node ? -1 : target,
    layout: called("layout", layouts, fields.get("layout"), report) ?? INITIAL.layout,
    filter: hides(filter, node) ? [] : filter,
    colouring,
    level: colouring.level < 0 ? level : colouring.level,
  };
  return {
    state: { ...state, view: viewIn(fields, state) },
    unknown: unknown.slice(0, MOST_REPORTED),
  };
}

/**
 * @param {"pushState" | "replaceState"} method
 * @param {State} state
 */
function record(method, state) {
  try {
    history[method](null, "", linkTo(state));
  } catch {
    // A sandbox may refuse, and the page works without a history.
  }
}

/** Opens the view that the URL describes, and then keeps the state and the URL in sync. */
export function followAddress() {
  if (!HAS_ADDRESS) return;
  let timer = 0;
  let restoring = false;
  const restore = (/** @type {import("./store.js").Pace} */ pace) => {
    restoring = true;
    const { state, unknown } = read(location.hash.slice(1));
    update(state, pace);
    restoring = false;
    const lacking = unknown.join(" and no ");
    if (lacking) notify(`This page has no ${lacking}, which the link asks for.`);
  };
  restore("follow");
  addEventListener("popstate", () => restore("glide"));
  subscribe((state, previous) => {
    clearTimeout(timer);
    if (restoring) return;
    // A new selection adds an entry to the history, while a move only replaces the last entry.
    const slides = state.colouring.time !== undefined && previous.colouring.time !== undefined;
    const unmoved = { view: HOME, centred: true, ...(slides && { colouring: state.colouring }) };
    if (fragmentOf({ ...state, ...unmoved }) === fragmentOf({ ...previous, ...unmoved })) {
      timer = setTimeout(() => record("replaceState", current()), SETTLING_MILLISECONDS);
    } else {
      record("replaceState", previous);
      record("pushState", state);
    }
  });
}
