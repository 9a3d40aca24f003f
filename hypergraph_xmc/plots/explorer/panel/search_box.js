// The search box, and the matches that drop down from it.

import { ids, titles } from "../data/nodes.js";
import { matchesOf } from "../data/search.js";
import { byId } from "../dom.js";
import { chooseNode } from "../state/actions.js";
import { counted } from "../wording.js";
import { nodeRow, pagedList } from "./lists.js";

const FIRST_PAGE = 30;
const input = /** @type {HTMLInputElement} */ (byId("search"));
const results = byId("results");
const list = byId("matches");

/** @type {number[]} */
let matches = [];

/**
 * @param {number} node
 * @param {MouseEvent | KeyboardEvent} event
 */
function choose(node, { shiftKey }) {
  chooseNode(node, shiftKey);
  // On a phone, the keyboard would stay open and cover the answer.
  (matchMedia("(pointer: coarse)").matches ? byId("selected") : input).focus();
  results.hidden = true;
}

/** @param {number} node */
function matchRow(node) {
  // Titles may repeat, and the id may be what matched.
  const row = ids()[node] === titles()[node] ? nodeRow(node) : nodeRow(node, ids()[node]);
  row.onclick = (event) => choose(node, event);
  return row;
}

function search() {
  matches = matchesOf(input.value);
  results.hidden = !input.value.trim();
  byId("match-count").textContent = matches.length
    ? counted(matches.length, "match", "matches")
    : "No name matches.";
  list.replaceChildren(pagedList(matches, matchRow, FIRST_PAGE));
  results.scrollTop = 0;
}

function reopen() {
  results.hidden = !input.value.trim();
}

/** @param {KeyboardEvent} event */
function onKeyInInput(event) {
  // While a script such as Japanese is being composed, these keys belong to the input method.
  if (event.isComposing || !matches.length) return;
  if (event.key === "Enter") {
    choose(matches[0], event);
  } else if (event.key === "ArrowDown") {
    event.preventDefault();
    reopen();
    // The list remembers its last row, so a reader can go on from the match chosen before.
    /** @type {HTMLElement} */ (list.querySelector("[tabindex='0']")).focus();
  }
}

/** @param {KeyboardEvent} event */
function onKeyInBox(event) {
  if (event.defaultPrevented || results.hidden) return;
  if (event.key === "Escape" || (event.key === "ArrowUp" && event.target !== input)) {
    event.preventDefault();
    input.focus();
    results.hidden = event.key === "Escape";
  }
}

export function startSearch() {
  const box = byId("search-box");
  input.disabled = false;
  input.addEventListener("input", search);
  input.addEventListener("click", reopen);
  input.addEventListener("keydown", onKeyInInput);
  box.addEventListener("keydown", onKeyInBox);
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      if (target instanceof Node && !box.contains(target)) results.hidden = true;
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}
