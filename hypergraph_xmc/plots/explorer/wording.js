// Putting numbers and nodes into words.

import { about } from "./data/about.js";
import { groupOf, titleOfGroup } from "./data/colourings.js";
import { membersOf } from "./data/filters.js";
import { amounts, isIsolated } from "./data/nodes.js";

const MOST_NAMED = 3;
const NUMBERS = new Intl.NumberFormat("en");
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

/** @param {number} number */
export function figure(number) {
  return NUMBERS.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${figure(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Returns a share, which is rounded to 100% only if it is the whole.
 * @param {number} part
 * @param {number} whole
 */
export function percentage(part, whole) {
  const text = PERCENT.format(part / whole);
  return text === "100%" && part < whole ? ">99%" : text;
}

/**
 * Returns a count of nodes, with its share of a filter's members if there is a filter.
 * @param {number} count
 * @param {import("./data/filters.js").Filter} scope
 */
export function sizeInWords(count, scope) {
  if (!scope.length) return figure(count);
  return `${figure(count)} · ${percentage(count, membersOf(scope).length)}`;
}

/**
 * Shortens a text without splitting a character, and puts it on one line.
 * @param {string} text
 * @param {number} longest
 */
export function shortened(text, longest) {
  const characters = [...text.slice(0, 2 * longest + 1).replace(/\s/g, " ")];
  if (characters.length <= longest) return characters.join("");
  return `${characters.slice(0, longest - 1).join("")}…`;
}

/** @param {number} node */
export function amountInWords(node) {
  if (isIsolated(node)) return "no links";
  return about.measure
    ? counted(amounts()[node], about.measure === "degree" ? "link" : "example")
    : "";
}

/**
 * @param {import("./data/colourings.js").Colouring} colouring
 * @param {number} node
 */
export function groupInWords(colouring, node) {
  const group = groupOf(colouring, node);
  if (!colouring.names[group]) return "";
  if (colouring.level < 0) return `${colouring.title}: ${colouring.names[group]}`;
  return `In ${titleOfGroup(colouring, group)}`;
}

/** @param {import("./data/filters.js").Choice} choice */
export function choiceInWords({ colouring, groups }) {
  const titles = groups.map((group) => titleOfGroup(colouring, group));
  const names =
    groups.length > MOST_NAMED
      ? counted(groups.length, ...groupNouns(colouring))
      : titles.join(" + ");
  return colouring.level < 0 ? `${colouring.title}: ${names}` : names;
}

/** @param {import("./data/filters.js").Filter} filter */
export function filterInWords(filter) {
  return filter.map(choiceInWords).toReversed().join(" within ");
}

/**
 * Returns what one of a colouring's groups is called, and what several are.
 * @param {import("./data/colourings.js").Colouring} colouring
 * @returns {[string, string]}
 */
export function groupNouns({ level }) {
  return level < 0 ? ["group", "groups"] : about.groupNouns;
}

/** @param {number} hop How far along a route a node lies. */
export function hopInWords(hop) {
  return hop ? `hop ${hop}` : "start";
}
