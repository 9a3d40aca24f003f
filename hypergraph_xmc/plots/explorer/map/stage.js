// The canvas: when it is painted, and how it glides (animates) from one view to the next.

import { about } from "../data/about.js";
import { byId } from "../dom.js";
import { viewBetween } from "../geometry.js";
import { overviewOf, sheetOf, sheetsBetween } from "../layout/sheets.js";
import { current, subscribe } from "../state/store.js";
import { figure } from "../wording.js";
import { AT_REST, IN_MOTION } from "./budgets.js";
import { Lens } from "./lens.js";
import { Painter } from "./painter.js";

/** @typedef {import("../geometry.js").View} View */
/** @typedef {import("../layout/sheets.js").Sheet} Sheet */

const GLIDE_MILLISECONDS = 450;
const REST_MILLISECONDS = 180;

export const canvas = /** @type {HTMLCanvasElement} */ (byId("disk"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
export const painter = new Painter(context, () =>
  [byId("chosen"), byId("zoom"), byId("status")].map(boxOf),
);

/** @type {{from: View, sheetAt: (share: number) => Sheet, began: number | null} | null} */
let glide = null;
let shown = { sheet: overviewOf(current().layout), view: current().view };
let awaited = shown.sheet;
let moving = false;
let frame = 0;
let restTimer = 0;

/** @param {HTMLElement} overlay */
function boxOf({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  return { left: offsetLeft, top: offsetTop, width: offsetWidth, height: offsetHeight };
}

/** Returns the lens for the view on the screen, which lags behind the state during a glide. */
export function lensNow() {
  return new Lens(shown.sheet, shown.view, canvas.clientWidth, canvas.clientHeight);
}

/**
 * Sizes the canvas for the screen, and tells whether it has any pixels.
 * @param {import("./budgets.js").Budget} budget
 */
function fitCanvas(budget) {
  const ratio = Math.min(budget.ratio, devicePixelRatio);
  const width = Math.round(canvas.clientWidth * ratio);
  const height = Math.round(canvas.clientHeight * ratio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  return width > 0 && height > 0;
}

function advanceGlide() {
  // The clock starts with the first frame, since a large selection takes a while to prepare.
  if (glide) glide.began ??= performance.now();
  const share = glide?.began ? (performance.now() - glide.began) / GLIDE_MILLISECONDS : 1;
  if (share >= 1) glide = null;
  const { layout, view } = current();
  const eased = share * (2 - share);
  shown = glide
    ? { sheet: glide.sheetAt(eased), view: viewBetween(layout.bend, glide.from, view, eased) }
    : { sheet: awaited, view };
}

/** @param {number} drawn */
function reportEdges(drawn) {
  const thinned = `Showing ${figure(drawn)} of ${figure(about.edges)} edges.`;
  byId("status").textContent = drawn < about.edges ? thinned : "";
}

function paintFrame() {
  frame = 0;
  advanceGlide();
  const budget = moving || glide ? IN_MOTION : AT_REST;
  const edges = fitCanvas(budget) ? painter.paint(lensNow(), current(), budget) : 0;
  if (glide) {
    repaint(false);
  } else if (moving) {
    restTimer = setTimeout(() => repaint(false), REST_MILLISECONDS);
  } else {
    reportEdges(edges);
    canvas.ariaBusy = "false";
  }
}

/** @param {boolean} inMotion Whether a sketch will do, because more frames are likely to follow. */
function repaint(inMotion) {
  moving = inMotion;
  canvas.ariaBusy = "true";
  clearTimeout(restTimer);
  frame ||= requestAnimationFrame(paintFrame);
}

/** Paints the communities, while the rest of the file is still being read. */
export function showOutline() {
  if (fitCanvas(AT_REST)) painter.paintOutline(lensNow(), current());
}

/** Paints the whole map, and again whenever the state or the window changes. */
export function startStage() {
  awaited = sheetOf(current());
  subscribe((state, previous, pace) => {
    const sheet = sheetOf(state);
    const jumps = pace === "follow" || state.layout !== previous.layout;
    if (jumps || matchMedia("(prefers-reduced-motion)").matches) {
      [glide, shown] = [null, { sheet, view: state.view }];
    } else if (state.view !== previous.view || sheet !== awaited) {
      const sheetAt = sheetsBetween(shown.sheet, sheet);
      glide = { from: shown.view, sheetAt, began: null };
    }
    awaited = sheet;
    repaint(pace === "follow");
  });
  // Resizing stretches the old picture, so the new one cannot wait for the next frame.
  new ResizeObserver(() => {
    cancelAnimationFrame(frame);
    clearTimeout(restTimer);
    canvas.ariaBusy = "true";
    moving = true;
    paintFrame();
  }).observe(canvas);
}
