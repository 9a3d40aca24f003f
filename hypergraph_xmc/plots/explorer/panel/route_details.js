// What the panel says of a route, and the button that starts one.

import { about } from "../data/about.js";
import { isIsolated, isPlaced, titles } from "../data/nodes.js";
import { greedyRoute, hasRoutes } from "../data/routes.js";
import { byId, element } from "../dom.js";
import { toggleRouting } from "../state/actions.js";
import { current, watch } from "../state/store.js";
import { counted, hopInWords } from "../wording.js";
import { nodeRow, section } from "./lists.js";

const RULE = "Each hop goes to the neighbour that is nearest to the target on the hyperbolic map.";
const SAMPLE = "The page holds only a sample of the edges, so the whole graph's route may differ.";

/**
 * @param {number[]} route
 * @param {number} target
 */
function outcomeOf(route, target) {
  const [hops, last] = [counted(route.length - 1, "hop"), route[route.length - 1]];
  if (last === target) return `The greedy route arrives in ${hops}.`;
  if (!isPlaced(target)) {
    const absence = isIsolated(target) ? "has no links" : "is not on the map";
    return `There is no route, because ${titles()[target]} ${absence}.`;
  }
  return `The greedy route does not arrive. It is stuck at ${titles()[last]} after ${hops}.`;
}

/**
 * @param {number} source
 * @param {number} target
 */
export function routeDetails(source, target) {
  const route = greedyRoute(source, target);
  const rowOf = (/** @type {number} */ hop) => nodeRow(route[hop], hopInWords(hop));
  return {
    heading: `${titles()[source]} to ${titles()[target]}`,
    summary: outcomeOf(route, target),
    parts: [
      ...(about.sampled ? [element("p", {}, SAMPLE)] : []),
      ...section("Route", [...route.keys()], rowOf, { firstPage: route.length }),
      element("p", {}, RULE),
    ],
  };
}

export function startRouting() {
  const button = byId("route-to");
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const { placeholder } = search;
  button.addEventListener("click", () => {
    toggleRouting();
    // On a phone, the keyboard would open and cover the map.
    if (!current().routing || matchMedia("(pointer: coarse)").matches) return;
    search.focus();
    search.select();
  });
  watch(["node", "routing"], ({ node, routing }) => {
    button.hidden = !hasRoutes(node);
    button.ariaPressed = String(routing);
    byId("route-hint").hidden = !routing;
    search.placeholder = routing ? "Search for the route's end" : placeholder;
  });
}
