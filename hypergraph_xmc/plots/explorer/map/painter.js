// Painting one frame of the map, layer by layer, and telling what lies at a pixel of it.

import { lazy } from "../data/blocks.js";
import { colourOfNode } from "../data/colourings.js";
import { maskOf } from "../data/filters.js";
import { isPlaced } from "../data/nodes.js";
import { Dots } from "./dots.js";
import { paintEdges } from "./edges.js";
import { PAPER } from "./ink.js";
import { Lettering } from "./lettering.js";
import { nameNodes, nameNodesOfMap, nameRegions, nameSectors, nameSpotlight } from "./names.js";
import { paintRegions, regionsInSight } from "./regions.js";
import { RimLettering } from "./rim_lettering.js";
import { arcAt, paintRings, ringsInSight } from "./rings.js";
import { paintDot, paintSpotlight } from "./spotlight.js";
import { Stipple } from "./stipple.js";

/** @typedef {import("./budgets.js").Budget} Budget */
/** @typedef {import("./lens.js").Lens} Lens */
/** @typedef {import("../state/store.js").State} State */
/** @typedef {import("../geometry.js").Point} Point */

const DIMMED = ["#dfe2e6"];

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Lens} lens
 */
function paintGround(context, { width, height, radius, bend }) {
  context.fillStyle = PAPER;
  context.fillRect(0, 0, width, height);
  if (!bend || 2 * radius > Math.hypot(width, height)) return;
  Object.assign(context, { strokeStyle: "#8b939e", lineWidth: 1 });
  context.beginPath();
  context.arc(width / 2, height / 2, radius, 0, 2 * Math.PI);
  context.stroke();
}

export class Painter {
  #dots = new Dots();
  #dimmed = lazy(() => new Dots());
  #stipple = new Stipple();
  /** @type {import("./spotlight.js").Spot[]} */
  #spotlit = [];
  /** @type {Lettering | null} */
  #lettering = null;
  /** @type {{lens: Lens, rings: import("./rings.js").Ring[], names: RimLettering} | null} */
  #rim = null;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {() => import("./lettering.js").Box[]} covered Where no name could be read.
   */
  constructor(context, covered = () => []) {
    this.context = context;
    this.covered = covered;
  }

  /**
   * Paints only the communities, which is possible before the nodes' data has loaded.
   * @param {Lens} lens
   * @param {State} state
   */
  paintOutline(lens, state) {
    const regions = this.#paintBackground(lens, state);
    const lettering = new Lettering(this.context, lens, this.covered());
    nameRegions(lettering, regions, state);
    this.#paintRim(lettering, state);
  }

  /**
   * Paints everything, and returns the number of edges that it drew.
   * @param {Lens} lens
   * @param {State} state
   * @param {Budget} budget
   */
  paint(lens, state, budget) {
    const { context } = this;

    const mask = state.filter.length ? maskOf(state.filter) : null;
    const passes = (/** @type {number} */ node) => !mask || mask[node] === 1;

    const regions = this.#paintBackground(lens, state);
    this.#dots.gather(lens, passes, budget.dots);
    if (mask) this.#paintDimmed(lens, (node) => !mask[node], budget);
    const edges = paintEdges(context, lens, this.#dots, passes, state.colouring, budget.edges);
    this.#paintDots(lens, state.colouring, budget.smooth);

    const lettering = new Lettering(context, lens, this.covered());
    this.#lettering = lettering;
    const isSpotlit = isPlaced(state.node);
    this.#spotlit = isSpotlit
      ? paintSpotlight(context, lens, state, passes, budget.neighbours)
      : [];
    this.#paintRim(lettering, state);
    if (isSpotlit) {
      nameSpotlight(lettering, this.#spotlit);
    } else if (state.layout.isMap) {
      nameNodesOfMap(lettering, this.#dots);
    } else {
      // The panel already names a single filtered region, and here its name would hide its nodes.
      const named = mask && regions.length === 1 ? [] : regions;
      nameNodes(lettering, this.#dots, nameRegions(lettering, named, state));
    }
    return edges;
  }

  /**
   * Returns what the last frame shows at a pixel: an arc, a name, a dot, or a dot nearby.
   * @param {Point} pixel
   * @param {number} slack
   * @returns {import("./lettering.js").Target | null}
   */
  targetAt(pixel, slack) {
    const gapTo = (/** @type {import("./dots.js").Dot} */ { x, y, radius }) =>
      Math.hypot(x - pixel[0], y - pixel[1]) - radius;
    const spotlit = this.#spotlit.find((dot) => gapTo(dot) <= 1);
    if (spotlit) return { node: spotlit.node };
    const rim = this.#rim;
    const arc = rim && (rim.names.arcAt(pixel) ?? arcAt(rim.lens, rim.rings, pixel, slack));
    if (arc) return arc;
    const dot = this.#dots.nearest(pixel, slack);
    // A name takes priority over the tiny dots beneath it, but not over a large dot that is hit.
    const aimed = dot && dot.radius >= 3 && gapTo(dot) <= 0;
    const name = aimed ? null : this.#lettering?.targetAt(pixel);
    return name ?? (dot && { node: dot.node });
  }

  /**
   * @param {Point} pixel
   * @returns {number} The node in sight that is nearest to a pixel, or −1.
   */
  nodeNearest(pixel) {
    return this.#dots.nearest(pixel, Infinity)?.node ?? -1;
  }

  /**
   * @param {Lens} lens
   * @param {State} state
   */
  #paintBackground(lens, state) {
    const regions = regionsInSight(lens, state);
    paintGround(this.context, lens);
    paintRegions(this.context, regions, state.colouring.level >= 0);
    return regions;
  }

  /**
   * @param {Lettering} lettering
   * @param {State} state
   */
  #paintRim(lettering, state) {
    const { lens } = lettering;
    const rings = ringsInSight(lens, state.level);
    this.#rim = null;
    if (!rings.length) return;
    const names = new RimLettering(lettering, rings[rings.length - 1].outer + 1);
    paintRings(this.context, lens, rings, state);
    nameSectors(names, rings, state);
    this.#rim = { lens, rings, names };
  }

  /**
   * The nodes that a filter leaves out stay faintly visible, to show where the others are.
   * @param {Lens} lens
   * @param {(node: number) => boolean} leftOut
   * @param {Budget} budget
   */
  #paintDimmed(lens, leftOut, budget) {
    const dots = this.#dimmed();
    dots.gather(lens, leftOut, budget.dimmed);
    if (dots.count <= budget.smooth) {
      Object.assign(this.context, { strokeStyle: PAPER, lineWidth: 1 });
      for (let at = 0; at < dots.count; at++) paintDot(this.context, dots.at(at), DIMMED[0]);
      return;
    }
    this.#stipple.clear(lens, this.context.getTransform().a);
    this.#stipple.add(dots, 0, DIMMED, null);
    this.#stipple.paint(this.context);
  }

  /**
   * @param {Lens} lens
   * @param {import("../data/colourings.js").Colouring} colouring
   * @param {number} smooth
   */
  #paintDots(lens, colouring, smooth) {
    const dots = this.#dots;
    if (dots.count > smooth) {
      this.#stipple.clear(lens, this.context.getTransform().a);
      this.#stipple.add(dots, smooth, colouring.colours, colouring.groups());
      // Very many dots are made translucent, or the map would be too dark to read the names.
      this.context.globalAlpha = Math.max(0.55, Math.min(1, (0.25 * lens.span ** 2) / dots.count));
      this.#stipple.paint(this.context);
      this.context.globalAlpha = 1;
    }
    Object.assign(this.context, { strokeStyle: PAPER, lineWidth: 0.75 });
    for (let at = Math.min(smooth, dots.count) - 1; at >= 0; at--) {
      paintDot(this.context, dots.at(at), colourOfNode(colouring, dots.nodes[at]));
    }
  }
}
