// The mouse and fingers on the map: drag, pinch, scroll, hover, click and double click.

import { behind, centreThatShows } from "../geometry.js";
import { chooseNode, clearSelection, moveTo, selectRegion, zoomBy } from "../state/actions.js";
import { boundedZoom } from "../state/framing.js";
import { current, subscribe } from "../state/store.js";
import { Lens } from "./lens.js";
import { canvas, lensNow, painter } from "./stage.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("../geometry.js").Point} Point */

const DOUBLE_CLICK_MILLISECONDS = 450;
const WHEEL_PIXELS = [1, 30, 400];

/** @type {Map<number, Point>} Where each pointer that is down was last acted on. */
const pressed = new Map();
let dragging = false;

/** @type {{pixel: Point, time: number, hit: boolean} | null} */
let lastClick = null;
let clearingTimer = 0;

/**
 * @param {MouseEvent} event
 * @returns {Point}
 */
function pixelOf({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/**
 * @param {Point} first
 * @param {Point} second
 */
function distance(first, second) {
  return Math.hypot(first[0] - second[0], first[1] - second[1]);
}

/**
 * Returns the tolerance of a pointer, in pixels. A finger is less precise than a mouse.
 * @param {PointerEvent} event
 */
function slackOf({ pointerType }) {
  return pointerType === "touch" ? 12 : 5;
}

/** Returns the middle of the pointers that are down, and how far apart they are. */
function grip() {
  const [first, second = first] = pressed.values();
  /** @type {Point} */
  const middle = [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2];
  return { middle, spread: Math.max(1, distance(first, second)) };
}

/**
 * Moves and zooms the map so that what was between the pointers stays between them.
 * @param {PointerEvent} event
 */
function drag(event) {
  const before = grip();
  pressed.set(event.pointerId, pixelOf(event));
  const after = grip();
  const lens = lensNow();
  const { centre } = lens.view;
  const held = behind(lens.bend, centre, lens.seenAt(before.middle));
  const zoom = boundedZoom((lens.view.zoom * after.spread) / before.spread);
  const seen = new Lens(lens.sheet, { centre, zoom }, lens.width, lens.height).seenAt(after.middle);
  moveTo({ centre: centreThatShows(lens.bend, held, seen), zoom }, "follow");
}

/** @param {PointerEvent} event */
function click(event) {
  const pixel = pixelOf(event);
  const first = lastClick;
  const soon = first && event.timeStamp - first.time < DOUBLE_CLICK_MILLISECONDS;
  if (soon && distance(first.pixel, pixel) < 2 * slackOf(event)) {
    // The first click has already moved the view, so the second must not select anything.
    if (!first.hit) zoomBy(2, lensNow().seenAt(pixel));
    return;
  }
  const target = painter.targetAt(pixel, slackOf(event));
  lastClick = { pixel, time: event.timeStamp, hit: target !== null };
  if (!target) {
    const { node, filter, routing } = current();
    // A click that misses the end of a route must not lose its start.
    if ((node < 0 && !filter.length) || routing || event.shiftKey) return;
    clearingTimer = setTimeout(clearSelection, DOUBLE_CLICK_MILLISECONDS);
  } else if ("node" in target) {
    chooseNode(target.node, event.shiftKey);
  } else {
    selectRegion(target.level, target.group);
  }
}

/** @param {PointerEvent} event */
function press(event) {
  if (event.button !== 0) return;
  clearTimeout(clearingTimer);
  canvas.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, pixelOf(event));
  dragging = pressed.size > 1;
}

/** @param {PointerEvent} event */
function move(event) {
  const pixel = pixelOf(event);
  const last = pressed.get(event.pointerId);
  if (last) {
    dragging ||= distance(last, pixel) > slackOf(event);
    if (dragging) drag(event);
    return;
  }
  const target = painter.targetAt(pixel, slackOf(event));
  if (target) showTooltip(target, pixel);
  else hideTooltip();
}

/** @param {PointerEvent} event */
function release(event) {
  if (pressed.delete(event.pointerId) && !dragging) click(event);
}

/** @param {WheelEvent} event */
function scroll(event) {
  event.preventDefault();
  // A pinch on a touchpad arrives as small steps of the wheel, with the Control key.
  const pixels = event.deltaY * WHEEL_PIXELS[event.deltaMode] * (event.ctrlKey ? 4 : 1);
  zoomBy(Math.exp(-pixels / 500), lensNow().seenAt(pixelOf(event)), "follow");
}

export function listenToPointers() {
  canvas.addEventListener("pointerdown", press);
  canvas.addEventListener("pointermove", move);
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", ({ pointerId }) => pressed.delete(pointerId));
  canvas.addEventListener("pointerleave", hideTooltip);
  canvas.addEventListener("wheel", scroll, { passive: false });
  subscribe(() => {
    hideTooltip();
    clearTimeout(clearingTimer);
  });
}
