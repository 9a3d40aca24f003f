// The tooltip, which describes what is under the mouse.

import { about } from "../data/about.js";
import { levels, numberOfCommunity } from "../data/colourings.js";
import { sizesWithin } from "../data/filters.js";
import { titles } from "../data/nodes.js";
import { byId, element } from "../dom.js";
import { current } from "../state/store.js";
import { amountInWords, counted, figure, groupInWords, shortened } from "../wording.js";
import { canvas } from "./stage.js";

const OFFSET = 14;
const LONGEST_LINE = 160;
const tooltip = byId("tooltip");

/** @param {import("./lettering.js").Target} target */
function linesAbout(target) {
  if ("node" in target) {
    const { node } = target;
    return [titles()[node], amountInWords(node), groupInWords(current().colouring, node)];
  }
  const level = levels[target.level];
  const whole = level.sizes()[target.group];
  const shown = sizesWithin(current().filter, level)[target.group];
  const all = counted(whole, about.noun);
  const size = shown < whole ? `${figure(shown)} of its ${all} shown` : all;
  return [level.titles[target.group], numberOfCommunity(level, target.group), size];
}

export function hideTooltip() {
  tooltip.hidden = true;
  canvas.classList.remove("pointing");
}

/**
 * @param {import("./lettering.js").Target} target
 * @param {import("../geometry.js").Point} pixel
 */
export function showTooltip(target, [x, y]) {
  const lines = linesAbout(target).filter(Boolean);
  tooltip.replaceChildren(
    ...lines.map((line) => element("div", { dir: "auto" }, shortened(line, LONGEST_LINE))),
  );
  tooltip.hidden = false;
  canvas.classList.add("pointing");
  const left = Math.max(0, Math.min(x + OFFSET, canvas.clientWidth - tooltip.offsetWidth));
  const fitsBelow = y + OFFSET + tooltip.offsetHeight <= canvas.clientHeight;
  const top = fitsBelow ? y + OFFSET : y - OFFSET - tooltip.offsetHeight;
  tooltip.style.translate = `${left}px ${top}px`;
}
