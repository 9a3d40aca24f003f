// The view as a PNG, with the title, the filter and the legend beside it.

import { about } from "../data/about.js";
import { colourOfGroup, inListOrder, titleOfGroup } from "../data/colourings.js";
import { chosenGroups, membersOf, scopeOf, sizesWithin } from "../data/filters.js";
import { sheetOf } from "../layout/sheets.js";
import { AT_REST } from "../map/budgets.js";
import { FONT, INK, PAPER } from "../map/ink.js";
import { Lens } from "../map/lens.js";
import { Painter } from "../map/painter.js";
import { paintDot } from "../map/spotlight.js";
import { routeDetails } from "../panel/route_details.js";
import { counted, figure, filterInWords, shortened, sizeInWords } from "../wording.js";

const RATIO = 2;
const KEY_WIDTH = 340;
const LINE = 21;
const MARGIN = 20;
const TEXT_WIDTH = KEY_WIDTH - 2 * MARGIN;
const INDENT = 18;
const LONGEST_NAME = 32;
const LONGEST_PARAGRAPH = 200;

/** @typedef {{text: string, weight?: number, colour?: string, note?: string}} Line */

/**
 * Breaks a text into lines that fit the key.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} weight
 * @returns {Line[]}
 */
function paragraph(context, text, weight) {
  context.font = `${weight} 13px ${FONT}`;
  const [first, ...words] = shortened(text, LONGEST_PARAGRAPH).split(" ");
  const lines = [first];
  for (const word of words) {
    const longer = `${lines.at(-1)} ${word}`;
    if (context.measureText(longer).width > TEXT_WIDTH) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines.map((line) => ({ text: line, weight }));
}

/**
 * Returns the legend of the groups that are in the picture, with the counts of the page's legend.
 * @param {import("../state/store.js").State} state
 * @param {number} room How many lines fit.
 * @returns {Line[]}
 */
function legendLines({ colouring, filter }, room) {
  const scope = scopeOf(filter, colouring);
  const sizes = sizesWithin(scope, colouring);
  const chosen = chosenGroups(filter, colouring);
  const filled = inListOrder(colouring, sizes, chosen.length ? chosen : sizes.keys());
  const groups = filled.filter((group) => colouring.names[group]);
  if (!groups.length) return [];
  const listed = groups.length < room ? groups : groups.slice(0, Math.max(0, room - 2));
  const left = groups.length - listed.length;
  return [
    { text: shortened(colouring.title, LONGEST_NAME), weight: 700 },
    ...listed.map((group) => ({
      text: shortened(titleOfGroup(colouring, group), LONGEST_NAME),
      colour: colourOfGroup(colouring, group),
      note: sizeInWords(sizes[group], scope),
    })),
    ...(left ? [{ text: `and ${figure(left)} more` }] : []),
  ];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Line} line
 */
function paintLine(context, { text, weight = 400, colour, note = "" }) {
  if (colour) paintDot(context, { x: 6, y: 0, radius: 6 }, colour);
  Object.assign(context, { font: `${weight} 13px ${FONT}`, fillStyle: INK });
  const left = colour ? INDENT : 0;
  const right = TEXT_WIDTH - context.measureText(note).width;
  context.fillText(text, left, 0, right - left - (note ? 8 : 0));
  if (note) context.fillText(note, right, 0);
  context.translate(0, LINE);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("../state/store.js").State} state
 * @param {Lens} lens
 */
function paintKey(context, state, { width, height }) {
  const { node, target, filter } = state;
  const lines = paragraph(context, about.title, 700);
  if (target >= 0) {
    const { heading, summary } = routeDetails(node, target);
    lines.push(...paragraph(context, `${heading}. ${summary}`, 400));
  }
  if (filter.length) {
    lines.push(...paragraph(context, `Only ${filterInWords(filter)}`, 400));
    lines.push({
      text: `${figure(membersOf(filter).length)} of ${counted(about.placed, about.noun)}`,
    });
  }
  lines.push(...legendLines(state, Math.floor((height - MARGIN) / LINE) - lines.length));
  Object.assign(context, { fillStyle: PAPER, strokeStyle: PAPER, textBaseline: "middle" });
  context.fillRect(width, 0, KEY_WIDTH, height);
  context.translate(width + MARGIN, MARGIN);
  for (const line of lines) paintLine(context, line);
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
  const lens = new Lens(sheetOf(state), state.view, width, height);
  context.scale(RATIO, RATIO);
  new Painter(context).paint(lens, state, AT_REST);
  paintKey(context, state, lens);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
