// Painting edges as geodesics.

import { about } from "../data/about.js";
import { colourOfGroup } from "../data/colourings.js";
import { ends } from "../data/links.js";

/** @typedef {import("./lens.js").Lens} Lens */

const MANY_EDGES = 5000;
const GREY = "#545c68";
const PALE = "#8b939e";

/**
 * @typedef {object} EdgeBudget What one frame may spend on edges.
 * @property {number} tried
 * @property {number} drawn
 * @property {number} length In pixels, to which the time to draw them is proportional.
 */

/**
 * Strokes the geodesic between two nodes, and returns about how long it is on the screen.
 * Many short paths are stroked much faster than one long one.
 * @param {CanvasRenderingContext2D} context
 * @param {Lens} lens
 * @param {number} first
 * @param {number} second
 */
export function strokeGeodesic(context, lens, first, second) {
  const all = lens.sheet.places();
  lens.aim(all[2 * first], all[2 * first + 1]);
  const { x, y, diskX, diskY } = lens;
  lens.aim(all[2 * second], all[2 * second + 1]);
  const [dx, dy] = [lens.x - x, lens.y - y];
  const chord = Math.hypot(dx, dy);
  // The geodesic is the circular arc that leaves the chord at this angle.
  const cross = diskX * lens.diskY - diskY * lens.diskX;
  const angle = lens.bend * Math.atan2(cross, 1 - diskX * lens.diskX - diskY * lens.diskY);
  context.beginPath();
  if (Math.abs(angle) * chord < 1) {
    context.moveTo(x, y);
    context.lineTo(lens.x, lens.y);
  } else {
    const offset = 0.5 / Math.tan(angle);
    const [centreX, centreY] = [x + dx / 2 - dy * offset, y + dy / 2 + dx * offset];
    const start = Math.atan2(y - centreY, x - centreX);
    const radius = Math.hypot(x - centreX, y - centreY);
    context.arc(centreX, centreY, radius, start, start + 2 * angle, angle < 0);
  }
  context.stroke();
  return Math.min(chord, lens.span);
}

/**
 * Returns the colour of an edge on the map, where that of a group stands in for its region.
 * @param {import("../data/colourings.js").Colouring} colouring
 * @param {number} first
 * @param {number} second
 */
function colourOnMap(colouring, first, second) {
  const groups = colouring.groups();
  const isWithin = !colouring.ordered && groups[first] >= 0 && groups[first] === groups[second];
  return isWithin ? colourOfGroup(colouring, groups[first]) : PALE;
}

/**
 * Paints the edges of the visible dots, within a budget. Returns how many were drawn.
 * @param {CanvasRenderingContext2D} context
 * @param {Lens} lens
 * @param {import("./dots.js").Dots} dots
 * @param {(node: number) => boolean} passes
 * @param {import("../data/colourings.js").Colouring} colouring
 * @param {EdgeBudget} budget
 */
export function paintEdges(context, lens, { holds }, passes, colouring, budget) {
  const all = ends();
  const last = Math.min(all.length, 2 * budget.tried);
  const faintest = about.kind === "taxonomy" ? 0.4 : 0.08;
  const opacity = Math.max(faintest, Math.min(0.45, 6.5 / Math.sqrt(all.length / 2)));
  const { isMap } = lens.sheet.layout;
  Object.assign(context, { strokeStyle: GREY, lineWidth: 0.75 });
  context.globalAlpha = isMap ? 1.6 * opacity : opacity;
  // In a large graph, edges that leave the screen would use up the budget and show little.
  const endsInSight = about.kind === "graph" && all.length / 2 > MANY_EDGES ? 2 : 1;
  let drawn = 0;
  let length = 0;
  for (let at = 0; at < last && drawn < budget.drawn && length < budget.length; at += 2) {
    const first = all[at];
    const second = all[at + 1];
    if (holds[first] + holds[second] < endsInSight || !passes(first) || !passes(second)) continue;
    if (isMap) context.strokeStyle = colourOnMap(colouring, first, second);
    length += strokeGeodesic(context, lens, first, second);
    drawn++;
  }
  context.globalAlpha = 1;
  return drawn;
}
