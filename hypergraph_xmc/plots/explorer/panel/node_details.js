// What the panel says of one node.

import { about } from "../data/about.js";
import { classifications, groupOf, levels, valueOfNode } from "../data/colourings.js";
import { ancestorsOf, childrenOf } from "../data/family.js";
import { neighboursOf, suggestedLinks } from "../data/links.js";
import { amounts, attributes, ids, isIsolated, isPlaced, titles } from "../data/nodes.js";
import { element } from "../dom.js";
import { amountInWords, counted, figure } from "../wording.js";
import { groupRow, nodeRow, section } from "./lists.js";

const SUGGESTIONS = 8;

/**
 * Returns the groups that a node is in, except attributes and amounts, which are listed
 * separately.
 * @param {number} node
 * @param {number} level
 */
function memberships(node, level) {
  return [...levels.slice(level, level + 1), ...classifications]
    .filter((colouring) => valueOfNode(colouring, node))
    .map((colouring) => ({
      name: (colouring.level < 0 ? colouring : levels[about.level]).title,
      value: groupRow(colouring, groupOf(colouring, node), ""),
    }));
}

/**
 * @param {number} node
 * @param {number} level
 */
function facts(node, level) {
  const id = ids()[node] === titles()[node] ? [] : [{ name: "Id", value: ids()[node] }];
  const known = attributes
    .map(({ name, values }) => ({ name, value: String(values()[node] ?? "") }))
    .filter(({ value }) => value && value !== titles()[node]);
  const cells = [...id, ...memberships(node, level), ...known].flatMap(({ name, value }) => [
    element("dt", { dir: "auto" }, name),
    element("dd", { dir: "auto" }, value),
  ]);
  return element("dl", {}, ...cells);
}

/** @param {number} node */
function graphSections(node) {
  const neighbours = neighboursOf(node);
  const held = `${figure(neighbours.length)} of this node's ${figure(amounts()[node])}`;
  const sample = `The page holds a sample of the edges, with ${held}.`;
  return [
    ...(about.sampled ? [element("p", {}, sample)] : []),
    ...section("Neighbours", neighbours, nodeRow),
    ...section(
      "Suggested links",
      suggestedLinks(node, SUGGESTIONS),
      (link) => nodeRow(link.node, counted(link.shared, "shared neighbour")),
      { remark: "Not linked to it, but with neighbours in common." },
    ),
  ];
}

/** @param {number} label */
function familySections(label) {
  const ancestors = ancestorsOf(label);
  const children = childrenOf(label);
  const roleOf = (/** @type {number} */ ancestor) => {
    const roles = [ancestor === ancestors[0] && "parent", ancestor === ancestors.at(-1) && "root"];
    return roles.filter(Boolean).join(", ");
  };
  return [
    ...(ancestors.length ? [] : [element("p", {}, "It is a root: it has no parent.")]),
    ...section("Path to the root", ancestors, (ancestor) => nodeRow(ancestor, roleOf(ancestor))),
    ...(children.length ? [] : [element("p", {}, "It has no children.")]),
    ...section("Children", children, nodeRow),
  ];
}

const SECTIONS = { graph: graphSections, taxonomy: familySections, points: () => [] };

/**
 * @param {number} node
 * @param {number} level
 */
export function nodeDetails(node, level) {
  const placed = isPlaced(node);
  const absence = isIsolated(node) ? "has no links, so it is not on the map" : "is not on the map";
  return {
    heading: titles()[node],
    summary: placed ? amountInWords(node) : `This ${about.noun} ${absence}.`,
    parts: [facts(node, level), ...(placed ? SECTIONS[about.kind](node) : [])],
  };
}
