// The selection as CSV, written by the same rules as the files of the command line.

import { about } from "../data/about.js";
import { colourings, groupOf, membersOf } from "../data/colourings.js";
import { ancestorsOf, childrenOf } from "../data/family.js";
import { neighboursOf } from "../data/links.js";
import { amounts, attributes, ids } from "../data/nodes.js";

/** @typedef {import("../data/nodes.js").Cell} Cell */
/** @typedef {{name: string, of: (node: number) => Cell | undefined}} Column */

// These follow io/tables/spreadsheets.py, where a few control characters count as white space.
const FORMULA = /^'*(?:[\t\r]|[\s\p{Cc}]*[=+\-@])/u;
const SIGNED_NUMBER = /^'*[-+]\d+(?:\.\d+)?$/;

/** @param {Cell | undefined} cell */
function written(cell) {
  if (typeof cell !== "string") return String(cell ?? "");
  const safe = FORMULA.test(cell) && !SIGNED_NUMBER.test(cell) ? `'${cell}` : cell;
  return /[",\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/**
 * Returns how each of a node's relatives is related to it.
 * @param {number} node
 */
function relationsOf(node) {
  const relations = new Map([[node, "selected"]]);
  if (about.kind === "taxonomy") {
    for (const [at, one] of ancestorsOf(node).entries())
      relations.set(one, at ? "ancestor" : "parent");
    for (const child of childrenOf(node)) relations.set(child, "child");
  } else {
    for (const neighbour of neighboursOf(node)) relations.set(neighbour, "neighbour");
  }
  return relations;
}

/** @returns {Column[]} */
function nodeColumns() {
  /** @type {Column[]} */
  const columns = [{ name: about.noun, of: (node) => ids()[node] }];
  if (about.measure) columns.push({ name: about.measure, of: (node) => amounts()[node] });
  for (const colouring of colourings) {
    const repeats = colouring.ordered || about.attributes.includes(colouring.title);
    if (colouring.level < 0 && (repeats || !colouring.names.some(Boolean))) continue;
    columns.push({ name: colouring.key, of: (node) => colouring.names[groupOf(colouring, node)] });
  }
  for (const { name, values } of attributes) columns.push({ name, of: (node) => values()[node] });
  return columns;
}

/**
 * Returns the selected node with its relatives, or else the members of the filter, or else all.
 * @param {import("../state/store.js").State} state
 */
export function tableOf({ node, filter }) {
  const columns = nodeColumns();
  const relations = node >= 0 ? relationsOf(node) : null;
  if (relations) columns.splice(1, 0, { name: "relation", of: (other) => relations.get(other) });
  const nodes = [...(relations?.keys() ?? (filter ? membersOf(filter) : ids().keys()))];
  const header = columns.map(({ name }) => written(name));
  const rows = nodes.map((one) => `${columns.map(({ of }) => written(of(one))).join(",")}\n`);
  const text = `${header.join(",")}\n${rows.join("")}`;
  return { file: new Blob([text], { type: "text/csv;charset=utf-8" }), rows: nodes.length };
}
