// The view as a PNG, with the title and the legend beside it.

import { about } from "../data/about.js";
import { colourOfGroup, inListOrder, titleOfGroup } from "../data/colourings.js";
import { AT_REST } from "../map/budgets.js";
import { FONT, INK, PAPER } from "../map/ink.js";
import { Lens } from "../map/lens.js";
import { Painter } from "../map/painter.js";
import { paintDot } from "../map/spotlight.js";
import { figure, shortened } from "../wording.js";

const RATIO = 2;
const KEY_WIDTH = 280;
const LINE = 21;
const MARGIN = 20;
const LONGEST_LINE = 32;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../state/store.js").State} state
 * @param {Lens} lens
 */
function paintKey(context, { colouring, filter }, { width, height }) {
  context.fillStyle = PAPER;
  context.fillRect(width, 0, KEY_WIDTH, height);
  context.translate(width + MARGIN, MARGIN);
  const writeLine = (/** @type {string} */ text, indent = 0, weight = 400) => {
    Object.assign(context, { font: `${weight} 13px ${FONT}`, textBaseline: "middle" });
    context.fillStyle = INK;
    context.fillText(text, indent, 0, KEY_WIDTH - 2 * MARGIN - indent);
    context.translate(0, LINE);
  };
  writeLine(shortened(about.title, 44), 0, 700);
  const shown = filter?.colouring === colouring ? filter.groups : colouring.names.keys();
  const groups = inListOrder(colouring, shown).filter((group) => colouring.names[group]);
  if (!groups.length) return;
  const room = Math.max(0, Math.floor((height - 2 * MARGIN) / LINE) - 3);
  writeLine(shortened(colouring.title, LONGEST_LINE));
  context.strokeStyle = PAPER;
  for (const group of groups.slice(0, room)) {
    paintDot(context, { x: 6, y: 0, radius: 6 }, colourOfGroup(colouring, group));
    writeLine(shortened(titleOfGroup(colouring, group), LONGEST_LINE), 18);
  }
  if (groups.length > room) writeLine(`and ${figure(groups.length - room)} more`, 18);
}

/**
 * @param {import("../state/store.js").State} state
 * @param {number} width
 * @param {number} height
 * @returns {Promise<Blob | null>}
 */
export function pictureOf(state, width, height) {
  const canvas = document.createElement("canvas");
  Object.assign(canvas, { width: RATIO * (width + KEY_WIDTH), height: RATIO * height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const lens = new Lens(state.view, width, height);
  context.scale(RATIO, RATIO);
  new Painter(context).paint(lens, state, AT_REST);
  paintKey(context, state, lens);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
