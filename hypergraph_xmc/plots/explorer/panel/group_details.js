// What the panel says of a community, or of any other groups that the filter shows.

import { about } from "../data/about.js";
import { childrenOfGroup, inListOrder, levels, numberOfCommunity } from "../data/colourings.js";
import { decisiveChoice, membersOf } from "../data/filters.js";
import { tiesOf } from "../data/links.js";
import { element } from "../dom.js";
import { counted, figure, filterInWords, groupNouns, percentage } from "../wording.js";
import { breakdownSections } from "./breakdown.js";
import { groupRow, nodeRow, section } from "./lists.js";

/** @typedef {import("../data/filters.js").Choice} Choice */
/** @typedef {import("../data/filters.js").Filter} Filter */

const CENTRAL = 5;

/**
 * Returns the community that holds this one, and those into which it divides.
 * @param {Choice} choice
 */
function nestingSections({ colouring, groups }) {
  if (groups.length > 1) return section("Shown", groups, (group) => groupRow(colouring, group));
  const { level, parents } = colouring;
  if (level < 0) return [];
  const parent = parents[groups[0]];
  const children = childrenOfGroup(colouring, groups[0]);
  const finer = levels[level + 1];
  const parts = children.length > 1 ? inListOrder(finer, finer.sizes(), children) : [];
  return [
    ...section("Part of", parent < 0 ? [] : [parent], (one) => groupRow(levels[level - 1], one)),
    ...section("Divides into", parts, (child) => groupRow(finer, child)),
  ];
}

/**
 * @param {number[]} members
 * @param {Int32Array} innerDegrees
 */
function centralSection(members, innerDegrees) {
  // In a taxonomy, a label's degree only counts its children, so frequency is used instead.
  if (about.kind === "taxonomy")
    return section("Central labels", members.slice(0, CENTRAL), nodeRow);
  const central = members
    .filter((node) => innerDegrees[node] > 0)
    .sort((first, second) => innerDegrees[second] - innerDegrees[first]);
  return section("Central nodes", central.slice(0, CENTRAL), (node) =>
    nodeRow(node, `${counted(innerDegrees[node], "link")} within`),
  );
}

/**
 * @param {Filter} filter
 * @param {Choice | undefined} whole Only whole groups have other groups as their neighbours.
 */
function tieSections(filter, whole) {
  const { colouring } = whole ?? filter[0];
  const { within, outward, innerDegrees, toGroups } = tiesOf(filter, colouring);
  const tied = [...toGroups].sort((first, second) => second[1] - first[1] || first[0] - second[0]);
  const scope = about.sampled ? ", in the page's sample of the edges" : "";
  return [
    element("p", {}, `${counted(within, "link")} within and ${figure(outward)} outward${scope}.`),
    ...centralSection(membersOf(filter), innerDegrees),
    ...section(
      `Neighbouring ${groupNouns(colouring)[1]}`,
      whole ? tied : [],
      ([group, count]) => groupRow(colouring, group, counted(count, "link")),
      { firstPage: CENTRAL },
    ),
  ];
}

/** @param {Filter} filter */
function summaryOf(filter) {
  const { length } = membersOf(filter);
  const scope = filter.slice(0, -1);
  const share = scope.length
    ? `${percentage(length, membersOf(scope).length)} of ${filterInWords(scope)}`
    : `${percentage(length, about.placed)} of the map`;
  const size = `${counted(length, about.noun)}, ${share}`;
  const { colouring, groups } = filter[0];
  const isTitled = !scope.length && groups.length === 1 && colouring.titles[groups[0]];
  return isTitled ? `${numberOfCommunity(colouring, groups[0])}: ${size}` : size;
}

/**
 * @param {Filter} filter
 * @param {import("../data/colourings.js").Colouring} colouring
 * @param {number} level
 */
export function groupDetails(filter, colouring, level) {
  const whole = decisiveChoice(filter);
  return {
    heading: filterInWords(filter),
    summary: summaryOf(filter),
    parts: [
      ...breakdownSections(filter, colouring, level),
      ...(about.kind === "points" ? [] : tieSections(filter, whole)),
      ...(whole ? nestingSections(whole) : []),
      ...section("Members", membersOf(filter), nodeRow),
    ],
  };
}
