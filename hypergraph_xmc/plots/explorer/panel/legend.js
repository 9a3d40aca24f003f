// The legend. Its rows count and choose within whatever was chosen under other colourings.

import { inListOrder } from "../data/colourings.js";
import { chosenGroups, scopeOf, sizesWithin } from "../data/filters.js";
import { byId, element } from "../dom.js";
import { toggleGroup } from "../state/actions.js";
import { current, watch } from "../state/store.js";
import { filterInWords } from "../wording.js";
import { pagedList, shareRow } from "./lists.js";

/** @typedef {import("../data/colourings.js").Colouring} Colouring */
/** @typedef {import("../data/filters.js").Filter} Filter */

const FIRST_PAGE = 100;

/** @type {Map<number, HTMLElement>} */
const rows = new Map();

/** @type {unknown[]} The colouring and the choices that the rows were made for. */
let listed = [];

/**
 * @param {Colouring} colouring
 * @param {number} group
 * @param {Filter} scope
 */
function legendRow(colouring, group, scope) {
  const row = shareRow(colouring, group, scope);
  if (colouring.titles[group]) {
    row.prepend(element("span", { className: "number" }, colouring.names[group]));
  }
  row.ariaPressed = String(chosenGroups(current().filter, colouring).includes(group));
  row.onclick = ({ shiftKey, ctrlKey, metaKey }) =>
    toggleGroup(colouring, group, current().adding || shiftKey || ctrlKey || metaKey);
  rows.set(group, row);
  return row;
}

/**
 * @param {Colouring} colouring
 * @param {Filter} scope
 */
function listGroups(colouring, scope) {
  const sizes = sizesWithin(scope, colouring);
  const groups = inListOrder(colouring, sizes).filter((group) => colouring.names[group]);
  const legend = byId("legend");
  const hadFocus = legend.contains(document.activeElement);
  const caption = scope.length ? `Within ${filterInWords(scope)}` : "";
  Object.assign(byId("scope"), { textContent: caption, title: caption });
  rows.clear();
  legend.replaceChildren(
    pagedList(groups, (group) => legendRow(colouring, group, scope), FIRST_PAGE),
  );
  legend.scrollTo(0, 0);
  if (hadFocus) byId("colouring").focus();
}

/** @param {import("../state/store.js").State} state */
function show({ colouring, filter }) {
  const scope = scopeOf(filter, colouring);
  const wanted = [colouring, ...scope];
  // A click on a row changes neither of these, so the row stays under the pointer.
  if (wanted.length !== listed.length || wanted.some((part, at) => part !== listed[at])) {
    listed = wanted;
    listGroups(colouring, scope);
  }
  const chosen = chosenGroups(filter, colouring);
  for (const [group, row] of rows) row.ariaPressed = String(chosen.includes(group));
}

export function startLegend() {
  watch(["colouring", "filter"], show);
}
