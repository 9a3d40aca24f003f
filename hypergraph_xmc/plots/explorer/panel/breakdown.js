// What a selection is made of: how it divides among classes, attributes' values and communities.

import { about } from "../data/about.js";
import { classifications, colourings, inListOrder, levels } from "../data/colourings.js";
import { chosenGroups, sizesWithin } from "../data/filters.js";
import { section, shareRow } from "./lists.js";

const FIRST_PAGE = 5;

const traits = [...classifications, ...colourings.filter(({ attribute }) => attribute !== null)];

/**
 * Returns a section for each colouring in which nothing is chosen yet. The one in use comes first.
 * @param {import("../data/filters.js").Filter} filter
 * @param {import("../data/colourings.js").Colouring} inUse
 * @param {number} level
 */
export function breakdownSections(filter, inUse, level) {
  // The details of a community list its children already.
  const hasCommunity = filter.some(({ colouring }) => colouring.level >= 0);
  return [...(hasCommunity ? [] : levels.slice(level, level + 1)), ...traits]
    .filter((colouring) => !chosenGroups(filter, colouring).length)
    .sort((first, second) => Number(second === inUse) - Number(first === inUse))
    .flatMap((colouring) => {
      const title = (colouring.level < 0 ? colouring : levels[about.level]).title;
      const name = colouring.attribute === null ? title.toLowerCase() : title;
      const groups = inListOrder(colouring, sizesWithin(filter, colouring));
      // The largest part of an ordered scale can come last, so none of it is held back.
      const firstPage = colouring.ordered ? groups.length : FIRST_PAGE;
      const rowOf = (/** @type {number} */ group) => shareRow(colouring, group, filter);
      return section(`By ${name}`, groups, rowOf, { firstPage });
    });
}
