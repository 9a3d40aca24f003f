// Writing names on the map so that none covers another, and remembering where they are.

import { spriteOf } from "./sprites.js";

/** @typedef {{node: number} | {level: number, group: number}} Target What a name stands for. */
/** @typedef {{left: number, top: number, width: number, height: number}} Box */
/** @typedef {import("./sprites.js").Style} Style */

/** A region's name may be this many times as wide as a square with the region's area. */
const OVERHANG = 1.25;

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
    return (
      this.#write(sprite, x, y - down, { node }) ||
      this.#write(sprite, x, y + down, { node }) ||
      this.#write(sprite, x + across, y, { node }) ||
      this.#write(sprite, x - across, y, { node })
    );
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
   * Keeps later names off a dot.
   * @param {import("./dots.js").Dot} dot
   */
  spare({ x, y, radius }) {
    this.#taken.push({ left: x - radius, top: y - radius, width: 2 * radius, height: 2 * radius });
  }

  /** @param {import("../geometry.js").Point} pixel */
  targetAt([left, top]) {
    return this.#taken.find((box) => overlap(box, { left, top, width: 0, height: 0 }))?.target;
  }

  /**
   * @param {ReturnType<typeof spriteOf>} sprite
   * @param {number} x
   * @param {number} y
   * @param {Target} target
   */
  #write({ width, height, picture }, x, y, target) {
    const { context, lens, ratio } = this;
    // On whole pixels of the device, the text stays sharp.
    const [left, top] = [x - width / 2, y - height / 2].map((at) => Math.round(at * ratio) / ratio);
    const box = { left, top, width, height, target };
    const inside =
      left >= 0 && top >= 0 && left + width <= lens.width && top + height <= lens.height;
    if (!inside || this.#taken.some((other) => overlap(box, other))) return false;
    this.#taken.push(box);
    const image = picture();
    context.drawImage(image, left, top, image.width / ratio, image.height / ratio);
    return true;
  }
}
