// The selection as CSV, written by the same rules as the files of the command line.

import { about } from "../data/about.js";
import { classifications, levels, valueOfNode } from "../data/colourings.js";
import { ancestorsOf, childrenOf } from "../data/family.js";
import { membersOf } from "../data/filters.js";
import { neighboursOf } from "../data/links.js";
import { amounts, attributes, ids } from "../data/nodes.js";
import { greedyRoute } from "../data/routes.js";
import { hopInWords } from "../wording.js";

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

/**
 * Returns the nodes along a route. A target that it misses comes last, and says so.
 * @param {number} source
 * @param {number} target
 */
function hopsOf(source, target) {
  const hops = new Map(greedyRoute(source, target).map((node, hop) => [node, hopInWords(hop)]));
  return hops.has(target) ? hops : hops.set(target, "not reached");
}

/** @param {Map<number, string> | null} relations */
function ownColumns(relations) {
  /** @type {Column[]} */
  const columns = [{ name: about.noun, of: (node) => ids()[node] }];
  if (relations) columns.push({ name: "relation", of: (node) => relations.get(node) });
  if (about.measure) columns.push({ name: about.measure, of: (node) => amounts()[node] });
  for (const colouring of [...levels, ...classifications]) {
    columns.push({ name: colouring.key, of: (node) => valueOfNode(colouring, node) });
  }
  return columns;
}

/**
 * Adds the attributes. One whose heading is taken gets "input_" before it, as in communities.csv.
 * Case is ignored, as it is in a spreadsheet's tables and in SQL.
 * @param {Column[]} own
 */
function withAttributes(own) {
  const columns = [...own];
  const lower = (/** @type {{name: string}} */ { name }) => name.toLowerCase();
  const given = new Set(attributes.map(lower));
  for (const { name, values } of attributes) {
    const taken = new Set(columns.map(lower));
    /** @type {Column} */
    const column = { name, of: (node) => values()[node] };
    while (taken.has(lower(column)) || (column.name !== name && given.has(lower(column)))) {
      column.name = `input_${column.name}`;
    }
    columns.push(column);
  }
  return columns;
}

/**
 * Returns the route, or the selected node with its relatives, or the filter's members, or all.
 * @param {import("../state/store.js").State} state
 */
export function tableOf({ node, target, filter }) {
  let relations = null;
  if (target >= 0) relations = hopsOf(node, target);
  else if (node >= 0) relations = relationsOf(node);
  const columns = withAttributes(ownColumns(relations));
  const nodes = [...(relations?.keys() ?? (filter.length ? membersOf(filter) : ids().keys()))];
  const header = columns.map(({ name }) => written(name));
  const rows = nodes.map((one) => `${columns.map(({ of }) => written(of(one))).join(",")}\n`);
  const text = `${header.join(",")}\n${rows.join("")}`;
  return { file: new Blob([text], { type: "text/csv;charset=utf-8" }), rows: nodes.length };
}
