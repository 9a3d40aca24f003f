// Which nodes are in sight, where they are on the screen, and how large.

import { about } from "../data/about.js";
import { lazy } from "../data/blocks.js";
import { amounts } from "../data/nodes.js";
import { placeOf } from "../layout/sheets.js";

/** @typedef {import("./lens.js").Lens} Lens */
/** @typedef {{node: number, x: number, y: number, radius: number}} Dot */

const TYPICAL_RADIUS = Math.min(6.5, 30 / about.placed ** 0.32);
const LARGEST_RADIUS = 18;
const USUAL_SPAN = 760;

const relativeRadii = lazy(() => {
  const radii = new Float32Array(about.placed).fill(1);
  if (!about.measure) return radii;
  const all = amounts();
  return radii.map((_, node) => {
    return Math.max(0.65, Math.min(3.7, Math.cbrt(all[node] / about.typicalAmount)));
  });
});

/** @param {Lens} lens */
function typicalRadius({ view, span }) {
  return TYPICAL_RADIUS * Math.sqrt(span / USUAL_SPAN) * view.zoom ** 0.45;
}

/**
 * Dots shrink towards the rim, though by less than hyperbolic geometry would shrink them.
 * @param {number} radius
 * @param {number} room
 */
function radiusOnScreen(radius, room) {
  return Math.min(LARGEST_RADIUS, radius * Math.sqrt(0.25 + 0.75 * room));
}

/**
 * @param {Lens} lens
 * @param {number} node
 * @returns {Dot}
 */
export function dotOf(lens, node) {
  lens.aim(...placeOf(lens.sheet, node));
  const radius = radiusOnScreen(typicalRadius(lens) * relativeRadii()[node], lens.room);
  return { node, x: lens.x, y: lens.y, radius };
}

/** The visible dots, most important first. The arrays are reused for every frame. */
export class Dots {
  count = 0;
  nodes = new Int32Array(about.placed);
  xs = new Float32Array(about.placed);
  ys = new Float32Array(about.placed);
  radii = new Float32Array(about.placed);
  /** For each node, whether it is among them. */
  holds = new Uint8Array(about.placed);

  /**
   * @param {Lens} lens
   * @param {(node: number) => boolean} wanted
   * @param {number} most
   */
  gather(lens, wanted, most) {
    const { nodes, xs, ys, radii, holds } = this;
    const all = lens.sheet.places();
    const relative = relativeRadii();
    const typical = typicalRadius(lens);
    let count = 0;
    holds.fill(0);
    for (let node = 0; node < holds.length && count < most; node++) {
      if (!wanted(node)) continue;
      lens.aim(all[2 * node], all[2 * node + 1]);
      if (!lens.inSight) continue;
      nodes[count] = node;
      xs[count] = lens.x;
      ys[count] = lens.y;
      radii[count++] = radiusOnScreen(typical * relative[node], lens.room);
      holds[node] = 1;
    }
    this.count = count;
  }

  /**
   * @param {number} index
   * @returns {Dot}
   */
  at(index) {
    return {
      node: this.nodes[index],
      x: this.xs[index],
      y: this.ys[index],
      radius: this.radii[index],
    };
  }

  /**
   * Returns the topmost dot that covers a pixel, or else the one whose edge is nearest to it.
   * @param {import("../geometry.js").Point} pixel
   * @param {number} slack How far from its edge a dot may be.
   */
  nearest([x, y], slack) {
    const { xs, ys, radii } = this;
    let best = -1;
    let least = slack;
    for (let at = 0; at < this.count && least > 0; at++) {
      const gap = Math.sqrt((xs[at] - x) ** 2 + (ys[at] - y) ** 2) - radii[at];
      if (gap < least) [best, least] = [at, gap];
    }
    return best < 0 ? null : this.at(best);
  }
}
