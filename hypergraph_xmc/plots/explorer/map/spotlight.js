// Highlighting the selected node with its route, its neighbours or, in a taxonomy, its relatives.

import { about } from "../data/about.js";
import { colourOfNode } from "../data/colourings.js";
import { ancestorsOf } from "../data/family.js";
import { neighboursOf } from "../data/links.js";
import { isPlaced } from "../data/nodes.js";
import { greedyRoute } from "../data/routes.js";
import { placeOf } from "../layout/sheets.js";
import { dotOf } from "./dots.js";
import { strokeGeodesic } from "./edges.js";
import { INK, PAPER } from "./ink.js";

/** @typedef {import("./dots.js").Dot} Dot */
/** @typedef {import("../state/store.js").State} State */
/**
 * @typedef {Dot & {role: "end" | "step" | "relative" | "near"}} Spot The ends are what was chosen,
 *   and the steps lie on the route or the path to the root.
 */

const LEAST_RADIUS = 3;
// In a small graph, more of the nearest nodes would crowd out the names of the neighbours.
const NEAREST = Math.min(30, Math.ceil(about.placed / 8));

/** @type {{node: number, target: number, path: number[], neighbours: number[]} | null} */
let remembered = null;

/**
 * Returns a node's route or its path to the root, starting with itself, and its other neighbours.
 * @param {State} state
 */
function relativesOf({ node, target }) {
  if (remembered?.node === node && remembered.target === target) return remembered;
  if (target >= 0) {
    remembered = { node, target, path: greedyRoute(node, target), neighbours: [] };
  } else {
    const path = about.kind === "taxonomy" ? [node, ...ancestorsOf(node)] : [node];
    const neighbours = neighboursOf(node).filter((one) => one !== path[1]);
    remembered = { node, target, path, neighbours };
  }
  return remembered;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Omit<Dot, "node">} dot
 * @param {string} colour
 */
export function paintDot(context, { x, y, radius }, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  // An outline separates overlapping dots, but would hide a small one.
  if (radius >= LEAST_RADIUS) context.stroke();
}

/**
 * Returns the dots to highlight, in the order in which they deserve names. On a centred map, the
 * nearest nodes are among them, whether they are linked or not.
 * @param {import("./lens.js").Lens} lens
 * @param {State} state
 * @param {number[]} neighbours
 * @param {(node: number) => boolean} passes
 * @returns {Spot[]}
 */
function spotsOf(lens, state, neighbours, passes) {
  const { path } = relativesOf(state);
  const ends = [state.node, state.target].filter(isPlaced);
  const relatives = new Set(neighbours);
  const near = [...lens.sheet.nearest.subarray(0, NEAREST)].filter(passes);
  const reach = (/** @type {number} */ node) => Math.hypot(...placeOf(lens.sheet, node));
  const others = near.length ? neighbours.toSorted((a, b) => reach(a) - reach(b)) : neighbours;
  return [...new Set([...ends, ...near, ...path, ...others])].map((node) => {
    const dot = dotOf(lens, node);
    if (ends.includes(node)) return { ...dot, radius: Math.max(7, dot.radius + 2), role: "end" };
    if (path.includes(node)) return { ...dot, radius: Math.max(5, dot.radius + 0.5), role: "step" };
    const radius = Math.max(LEAST_RADIUS, dot.radius + 0.5);
    return { ...dot, radius, role: relatives.has(node) ? "relative" : "near" };
  });
}

/**
 * Dims the map and paints the selection over it. Returns its dots, the selected one first.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./lens.js").Lens} lens
 * @param {State} state
 * @param {(node: number) => boolean} passes
 * @param {number} most How many neighbours to paint.
 */
export function paintSpotlight(context, lens, state, passes, most) {
  const { path, neighbours } = relativesOf(state);
  const painted = neighbours.slice(0, most);
  context.fillStyle = "rgb(255 255 255 / 0.62)";
  context.fillRect(0, 0, lens.width, lens.height);

  context.strokeStyle = `rgb(31 36 43 / ${painted.length > 60 ? 0.25 : 0.5})`;
  context.lineWidth = 1;
  for (const other of painted) strokeGeodesic(context, lens, state.node, other);
  Object.assign(context, { strokeStyle: INK, lineWidth: state.target < 0 ? 2 : 3 });
  for (let at = 1; at < path.length; at++) strokeGeodesic(context, lens, path[at - 1], path[at]);

  const spots = spotsOf(lens, state, painted, passes);
  for (const spot of spots.toReversed()) {
    context.strokeStyle = spot.role === "end" ? INK : PAPER;
    context.lineWidth = spot.role === "end" ? 2.5 : 1;
    paintDot(context, spot, colourOfNode(state.colouring, spot.node));
  }
  return spots;
}
