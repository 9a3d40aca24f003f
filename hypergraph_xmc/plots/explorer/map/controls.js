// The keys that steer the map, and the buttons that lie on it.

import { byId } from "../dom.js";
import { goHome, moveBy, selectNode, showAll, stepOut, zoomBy } from "../state/actions.js";
import { watch } from "../state/store.js";
import { filterInWords } from "../wording.js";
import { canvas, painter } from "./stage.js";

const STEP = 0.2;
const ZOOM_STEP = 1.6;

const zoomIn = () => zoomBy(ZOOM_STEP);
const zoomOut = () => zoomBy(1 / ZOOM_STEP);

/** @type {Record<string, () => void>} */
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
  Enter: () => selectNode(painter.nodeNearest([canvas.clientWidth / 2, canvas.clientHeight / 2])),
};

export function startControls() {
  canvas.addEventListener("keydown", (event) => {
    // With these keys held, the browser goes back or zooms the whole page.
    if (event.altKey || event.ctrlKey || event.metaKey || !(event.key in KEYS)) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  document.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && !defaultPrevented) stepOut();
  });
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("home").addEventListener("click", goHome);
  byId("show-all").addEventListener("click", showAll);
  watch(["node", "filter"], ({ node, filter }) => {
    const nothingChosen = node < 0 && !filter;
    if (nothingChosen && document.activeElement === byId("show-all")) canvas.focus();
    byId("chosen").hidden = nothingChosen;
    byId("filter").textContent = filter ? `Only ${filterInWords(filter)}` : "";
  });
}
