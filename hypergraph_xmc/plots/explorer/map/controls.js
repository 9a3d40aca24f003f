// The keys that steer the map, and the buttons that zoom it.

import { byId } from "../dom.js";
import { chooseNode, goHome, moveBy, stepOut, zoomBy } from "../state/actions.js";
import { canvas, painter } from "./stage.js";

const STEP = 0.2;
const ZOOM_STEP = 1.6;

const zoomIn = () => zoomBy(ZOOM_STEP);
const zoomOut = () => zoomBy(1 / ZOOM_STEP);

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  ArrowLeft: () => moveBy([-STEP, 0]),
  ArrowRight: () => moveBy([STEP, 0]),
  ArrowUp: () => moveBy([0, STEP]),
  ArrowDown: () => moveBy([0, -STEP]),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: goHome,
  Home: goHome,
  Enter: ({ shiftKey }) =>
    chooseNode(painter.nodeNearest([canvas.clientWidth / 2, canvas.clientHeight / 2]), shiftKey),
};

export function startControls() {
  canvas.addEventListener("keydown", (event) => {
    // With these keys held, the browser goes back or zooms the whole page.
    if (event.altKey || event.ctrlKey || event.metaKey || !(event.key in KEYS)) return;
    event.preventDefault();
    KEYS[event.key](event);
  });
  document.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && !defaultPrevented) stepOut();
  });
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("home").addEventListener("click", goHome);
}
