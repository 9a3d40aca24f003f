// Writing names on the map so that none covers another, and remembering where they are.

import { spriteOf } from "./sprites.js";

/** @typedef {{node: number} | {level: number, group: number}} Target What a name stands for. */
/** @typedef {{left: number, top: number, width: number, height: number}} Box */
/** @typedef {import("./sprites.js").Style} Style */

/** A region's name may be this many times as wide as a square with the region's area. */
const OVERHANG = 1.25;
const CORE = 0.7;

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
  /** @type {(Box & {target?: Target})[]} */
  #taken;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./lens.js").Lens} lens
   * @param {Box[]} covered What lies over the map, such as buttons.
   */
  constructor(context, lens, covered) {
    this.context = context;
    this.lens = lens;
    this.ratio = context.getTransform().a;
    this.#taken = [...covered];
  }

  /**
   * Writes a node's name on the first free side of its dot, and tells whether there was one.
   * @param {string} name
   * @param {Style} style
   * @param {import("./dots.js").Dot} dot
   */
  writeBeside(name, style, { node, x, y, radius }) {
    const sprite = spriteOf([name], style, this.ratio);
    const [across, down] = [radius + sprite.width / 2, radius + sprite.height / 2];
    const write = (/** @type {number} */ atX, /** @type {number} */ atY) =>
      this.#sparesRings(sprite, atX, atY) && this.#write(sprite, atX, atY, { node });
    return write(x, y - down) || write(x, y + down) || write(x + across, y) || write(x - across, y);
  }

  /**
   * Writes the first form of a region's name that fits, and tells whether one did.
   * @param {string[][]} forms The lines of each form, from the widest to the narrowest.
   * @param {Style} style
   * @param {import("./regions.js").Region} region
   * @param {{x: number, y: number}} anchor
   */
  writeOn(forms, style, { level, group, size }, { x, y }) {
    return forms.some((lines, at) => {
      const sprite = spriteOf(lines, style, this.ratio);
      const narrowEnough = sprite.width <= OVERHANG * size || at === forms.length - 1;
      return narrowEnough && this.#write(sprite, x, y, { level, group });
    });
  }

  /**
   * Keeps later names off the core of a dot, which leaves room for its own name.
   * @param {import("./dots.js").Dot} dot
   */
  spare({ x, y, radius }) {
    const half = CORE * radius;
    this.#taken.push({ left: x - half, top: y - half, width: 2 * half, height: 2 * half });
  }

  /**
   * Tells whether a box is on the canvas, and covers nothing that was written or spared.
   * @param {Box} box
   */
  isFree(box) {
    const { left, top, width, height } = box;
    const inside =
      left >= 0 && top >= 0 && left + width <= this.lens.width && top + height <= this.lens.height;
    return inside && !this.#taken.some((other) => overlap(box, other));
  }

  /** @param {import("../geometry.js").Point} pixel */
  targetAt([left, top]) {
    return this.#taken.find((box) => overlap(box, { left, top, width: 0, height: 0 }))?.target;
  }

  /**
   * Tells whether a name keeps off the rings of a map, and so off the names round them.
   * @param {{width: number, height: number}} sprite
   * @param {number} x
   * @param {number} y
   */
  #sparesRings({ width, height }, x, y) {
    const { lens } = this;
    const across = Math.abs(x - lens.width / 2) + width / 2;
    const down = Math.abs(y - lens.height / 2) + height / 2;
    return !lens.sheet.rings.length || Math.hypot(across, down) <= lens.radius + lens.ringRoom / 2;
  }

  /**
   * @param {ReturnType<typeof spriteOf>} sprite
   * @param {number} x
   * @param {number} y
   * @param {Target} target
   */
  #write({ width, height, picture }, x, y, target) {
    const { context, ratio } = this;
    // On whole pixels of the device, the text stays sharp.
    const [left, top] = [x - width / 2, y - height / 2].map((at) => Math.round(at * ratio) / ratio);
    const box = { left, top, width, height, target };
    if (!this.isFree(box)) return false;
    this.#taken.push(box);
    const image = picture();
    context.drawImage(image, left, top, image.width / ratio, image.height / ratio);
    return true;
  }
}
