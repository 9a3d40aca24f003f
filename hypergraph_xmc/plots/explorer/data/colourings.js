// The ways to divide the nodes into groups: each level of communities, the truth, an attribute.

import { about } from "./about.js";
import { lazy, readIntegers, readJson } from "./blocks.js";

/**
 * @typedef {object} StoredColouring
 * @property {string} key Its name in a link and in a table.
 * @property {string} title
 * @property {string[]} names
 * @property {string[]} colours One for each group, and last that of the nodes without a group.
 * @property {boolean} ordered Whether the groups are values or ranges of a number.
 * @property {string | null} attribute The attribute that the groups come from, if they do.
 * @property {number} blank The group of the nodes that have no value, or −1.
 * @property {number} level Its depth among the levels of communities, or −1.
 * @property {string[]} titles Readable names, which only communities have.
 * @property {number[]} parents Each community's place in the level before.
 * @property {string} [time] When the slice starts, if the groups are the communities of one.
 */

/**
 * @typedef {StoredColouring & {
 *   groups: () => import("./blocks.js").Integers,
 *   sizes: () => Int32Array,
 *   children: () => Map<number, number[]>,
 * }} Colouring `children` lists the communities of this level by their parent.
 */

/**
 * @param {StoredColouring} stored
 * @param {() => import("./blocks.js").Integers} read
 * @returns {Colouring}
 */
function withGroups(stored, read) {
  const groups = lazy(read);
  const sizes = lazy(() => {
    const counts = new Int32Array(stored.names.length);
    for (const group of groups()) if (group >= 0) counts[group]++;
    return counts;
  });
  const children = lazy(() => Map.groupBy(stored.parents.keys(), (at) => stored.parents[at]));
  return { ...stored, groups, sizes, children };
}

/** @type {{times: string[], names: string[], colours: string[]}} */
const timeline = readJson("timeline");
const states = lazy(() => ["bounds", "nodes", "groups"].map((one) => readIntegers(`slice-${one}`)));

/** @param {number} slice */
function groupsInSlice(slice) {
  const [bounds, nodes, groups] = states();
  const found = new Int32Array(about.placed).fill(timeline.names.length - 1);
  for (let at = bounds[slice]; at < bounds[slice + 1]; at++) found[nodes[at]] = groups[at];
  return found;
}

/** The communities of each slice of time, if the model has a timeline. */
export const slices = timeline.times.map((time, slice) => {
  const { names, colours } = timeline;
  const plain = { ordered: false, attribute: null, level: -1, titles: [], parents: [] };
  const own = { key: `time-${time}`, title: `Community at ${time}`, blank: names.length - 1 };
  return withGroups({ ...plain, ...own, names, colours, time }, () => groupsInSlice(slice));
});

/** @type {Colouring[]} */
export const colourings = /** @type {StoredColouring[]} */ (readJson("colourings"))
  .map((stored, index) => withGroups(stored, () => readIntegers(`groups-${index}`)))
  .concat(slices);

/** The levels of communities, coarsest first. */
export const levels = colourings.filter(({ level }) => level >= 0);

/** The colourings that tell what no attribute or amount does, such as the known classes. */
export const classifications = colourings.filter(
  ({ level, ordered, attribute, names, time }) =>
    level < 0 && time === undefined && !ordered && attribute === null && names.some(Boolean),
);

/**
 * @param {Colouring} colouring
 * @param {number} group
 */
export function colourOfGroup({ colours }, group) {
  return colours[group < 0 ? colours.length - 1 : group];
}

/**
 * @param {Colouring} colouring
 * @param {number} node
 */
export function groupOf(colouring, node) {
  return node < about.placed ? colouring.groups()[node] : -1;
}

/**
 * Returns the name of a node's group, or an empty string if the node has no value.
 * @param {Colouring} colouring
 * @param {number} node
 */
export function valueOfNode(colouring, node) {
  const group = groupOf(colouring, node);
  return group < 0 || group === colouring.blank ? "" : colouring.names[group];
}

/**
 * @param {Colouring} colouring
 * @param {number} node
 */
export function colourOfNode(colouring, node) {
  return colourOfGroup(colouring, groupOf(colouring, node));
}

/**
 * @param {Colouring} colouring
 * @param {number} group
 */
export function titleOfGroup(colouring, group) {
  if (colouring.level < 0) return colouring.names[group];
  return colouring.titles[group] || numberOfCommunity(colouring, group);
}

/**
 * Returns a community's number as text. Each level has its own numbering, so the level is named
 * too, unless it is the model's own.
 * @param {Colouring} colouring
 * @param {number} group
 */
export function numberOfCommunity({ level, names, title }, group) {
  return `${levels[about.level].title} ${names[group]}${level === about.level ? "" : `, ${title.toLowerCase()}`}`;
}

/**
 * Returns the communities into which one divides at the next level.
 * @param {Colouring} colouring
 * @param {number} group
 */
export function childrenOfGroup({ level }, group) {
  return (level >= 0 && levels[level + 1]?.children().get(group)) || [];
}

/**
 * Returns the groups that have members, from the largest to the smallest or, if they stand for
 * numbers, in their own order.
 * @param {Colouring} colouring
 * @param {Int32Array} sizes
 * @param {Iterable<number>} groups
 */
export function inListOrder({ ordered }, sizes, groups = sizes.keys()) {
  const filled = [...groups].filter((group) => sizes[group] > 0);
  return filled.sort((first, second) => (ordered ? first - second : sizes[second] - sizes[first]));
}
