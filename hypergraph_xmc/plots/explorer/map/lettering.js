// Writing names on the map so that none covers another, and remembering where they are.

import { lazy } from "../data/blocks.js";
import { shortened } from "../wording.js";
import { FONT, PAPER } from "./ink.js";

/** @typedef {{node: number} | {level: number, group: number}} Target What a name stands for. */
/** @typedef {{size: number, weight: number, colour: string}} Style */
/** @typedef {{left: number, top: number, width: number, height: number}} Box */

const LONGEST_NAME = 32;
const HALO = 3;
const MOST_SPRITES = 1500;

/** @type {Map<string, {width: number, height: number, picture: () => HTMLCanvasElement}>} */
const sprites = new Map();

function newContext() {
  return /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
}

const ruler = newContext();

/**
 * Returns a name's size, and a picture of it. Stroking a halo in each frame would be slow.
 * @param {string} text
 * @param {Style} style
 * @param {number} ratio
 */
function newSprite(text, { size, weight, colour }, ratio) {
  const font = `${weight} ${size}px ${FONT}`;
  ruler.font = font;
  const width = Math.ceil(ruler.measureText(text).width) + 2 * HALO;
  const height = size + 2 * HALO;
  const picture = lazy(() => {
    const context = newContext();
    context.canvas.width = Math.ceil(width * ratio);
    context.canvas.height = Math.ceil(height * ratio);
    context.scale(ratio, ratio);
    Object.assign(context, { font, textBaseline: "middle", lineJoin: "round" });
    Object.assign(context, { fillStyle: colour, strokeStyle: `${PAPER}e6`, lineWidth: HALO + 0.5 });
    context.strokeText(text, HALO, height / 2 + 0.5);
    context.fillText(text, HALO, height / 2 + 0.5);
    return context.canvas;
  });
  return { width, height, picture };
}

/**
 * @param {string} text
 * @param {Style} style
 * @param {number} ratio
 */
function spriteOf(text, style, ratio) {
  const key = `${ratio} ${style.size} ${style.weight} ${style.colour} ${text}`;
  if (sprites.size > MOST_SPRITES) sprites.clear();
  const sprite = sprites.get(key) ?? newSprite(shortened(text, LONGEST_NAME), style, ratio);
  sprites.set(key, sprite);
  return sprite;
}

/**
 * @param {Box} first
 * @param {Box} second
 */
function overlap(first, second) {
  return (
    first.left < second.left + second.width &&
    second.left < first.left + first.width &&
    first.top < second.top + second.height &&
    second.top < first.top + first.height
  );
}

/** The names of one frame. */
export class Lettering {
  /** @type {(Box & {target: Target})[]} */
  #written = [];

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./lens.js").Lens} lens
   */
  constructor(context, lens) {
    this.context = context;
    this.lens = lens;
    this.ratio = context.getTransform().a;
  }

  /**
   * Writes a name above or below a dot, or on a place that has no radius. Tells whether it fitted.
   * @param {string} text
   * @param {Style} style
   * @param {{x: number, y: number, radius?: number}} place
   * @param {Target} target
   */
  write(text, style, { x, y, radius }, target) {
    const { context, lens, ratio } = this;
    if (x < 0 || x > lens.width) return false;
    const { width, height, picture } = spriteOf(text, style, ratio);
    const left = Math.max(0, Math.min(lens.width - width, x - width / 2));
    const tops = radius === undefined ? [y - height / 2] : [y - radius - height, y + radius];
    const box = tops
      .filter((top) => top >= 0 && top + height <= lens.height)
      .map((top) => ({ left, top, width, height, target }))
      .find((tried) => !this.#written.some((other) => overlap(tried, other)));
    if (!box) return false;
    this.#written.push(box);
    // On whole pixels of the device, the text stays sharp.
    const snapped = (/** @type {number} */ length) => Math.round(length * ratio) / ratio;
    const image = picture();
    context.drawImage(
      image,
      snapped(left),
      snapped(box.top),
      image.width / ratio,
      image.height / ratio,
    );
    return true;
  }

  /** @param {import("../geometry.js").Point} pixel */
  targetAt([left, top]) {
    return this.#written.find((box) => overlap(box, { left, top, width: 0, height: 0 }))?.target;
  }
}
