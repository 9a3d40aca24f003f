// Lists of nodes and groups. They come in pages, and the arrow keys step through them.

import { colourOfGroup, colourOfNode, titleOfGroup } from "../data/colourings.js";
import { membersOf, sizesWithin } from "../data/filters.js";
import { titles } from "../data/nodes.js";
import { element } from "../dom.js";
import { chooseNode, selectGroups } from "../state/actions.js";
import { current } from "../state/store.js";
import { amountInWords, figure, sizeInWords } from "../wording.js";

/** @typedef {import("../data/colourings.js").Colouring} Colouring */

const LATER_PAGE = 200;

/** @type {Record<string, (row: Element) => Element | null | undefined>} */
const STEPS = {
  ArrowDown: (row) => row.nextElementSibling,
  ArrowUp: (row) => row.previousElementSibling,
  Home: (row) => row.parentElement?.firstElementChild,
  End: (row) => row.parentElement?.lastElementChild,
};

/**
 * @param {string} name
 * @param {string} colour
 * @param {string} note
 * @param {(event: MouseEvent) => void} onclick
 */
function newRow(name, colour, note, onclick) {
  const row = element(
    "button",
    { type: "button", className: "row", title: name, onclick },
    element("bdi", { className: "name" }, name),
    element("span", { className: "note" }, note),
  );
  row.style.setProperty("--colour", colour);
  return row;
}

/** @param {number} node */
export function nodeRow(node, note = amountInWords(node)) {
  const colour = colourOfNode(current().colouring, node);
  return newRow(titles()[node], colour, note, ({ shiftKey }) => chooseNode(node, shiftKey));
}

/**
 * @param {Colouring} colouring
 * @param {number} group
 */
export function groupRow(colouring, group, note = figure(colouring.sizes()[group])) {
  const choose = () => selectGroups(colouring, [group]);
  return newRow(titleOfGroup(colouring, group), colourOfGroup(colouring, group), note, choose);
}

/**
 * Returns a row for the part of a group that lies within a filter, with a bar for its share.
 * @param {Colouring} colouring
 * @param {number} group
 * @param {import("../data/filters.js").Filter} scope
 */
export function shareRow(colouring, group, scope) {
  const size = sizesWithin(scope, colouring)[group];
  const row = groupRow(colouring, group, sizeInWords(size, scope));
  row.onclick = () => selectGroups(colouring, [group], scope);
  if (scope.length) row.style.setProperty("--share", `${(100 * size) / membersOf(scope).length}%`);
  return row;
}

/**
 * Makes a list one stop for the Tab key, within which the arrow keys move.
 * @param {HTMLElement} list
 */
function rove(list) {
  list.addEventListener("focusin", ({ target }) => {
    for (const row of list.querySelectorAll("button")) row.tabIndex = row === target ? 0 : -1;
  });
  list.addEventListener("keydown", (event) => {
    const next = event.target instanceof Element && STEPS[event.key]?.(event.target);
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  });
}

/**
 * Returns a list that starts with one page of rows, and says how many more there are.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} rowOf
 * @param {number} firstPage
 */
export function pagedList(items, rowOf, firstPage) {
  const more = element("button", { type: "button", className: "more", tabIndex: -1 });
  const list = element("div", { className: "list" }, more);
  let listed = 0;
  const extend = (/** @type {number} */ count) => {
    const rows = items.slice(listed, listed + count).map((item) => rowOf(item));
    for (const row of rows) row.tabIndex = -1;
    more.before(...rows);
    listed += rows.length;
    more.textContent = `Show more (${figure(items.length - listed)} left)`;
    return rows;
  };
  const finish = () => listed === items.length && more.remove();
  more.addEventListener("click", () => {
    extend(LATER_PAGE)[0].focus();
    finish();
  });
  // A "Show more" button for only a row or two would take as much room as those rows.
  const [first] = extend(items.length <= firstPage + 2 ? items.length : firstPage);
  if (first) first.tabIndex = 0;
  finish();
  rove(list);
  return list;
}

/**
 * Returns a list under a heading with its length, or nothing for an empty one.
 * @template Item
 * @param {string} heading
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} rowOf
 * @param {{remark?: string, firstPage?: number}} options
 */
export function section(heading, items, rowOf, { remark = "", firstPage = 12 } = {}) {
  if (!items.length) return [];
  const count = element(
    "span",
    { className: "count" },
    items.length > 1 ? figure(items.length) : "",
  );
  const made = element("section", { ariaLabel: heading }, element("h3", {}, `${heading} `, count));
  if (remark) made.append(element("p", {}, remark));
  made.append(pagedList(items, rowOf, firstPage));
  return [made];
}
