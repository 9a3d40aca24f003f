// Writing names round the rings, where they hide no node, and remembering where they are.

import { TURN } from "../geometry.js";
import { spriteOf } from "./sprites.js";

/** @typedef {import("../geometry.js").Point} Point */
/** @typedef {import("./rings.js").Arc} Arc */
/** @typedef {ReturnType<typeof spriteOf>} Sprite */

/**
 * @typedef {object} Plate The rectangle of a name.
 * @property {Arc} arc
 * @property {number} angle The direction of its middle.
 * @property {number} along Its size along the rim.
 * @property {number} outward Its size away from the rim.
 */

// A straight name along the rim stays close to it over this angle.
const WIDEST_ALONG = 0.9;
// The blank border of a name may lie beyond the canvas.
const BLEED = 3;

/** The names round the rings in one frame. */
export class RimLettering {
  /** @type {Plate[]} */
  #plates = [];

  /**
   * @param {import("./lettering.js").Lettering} lettering That of the same frame.
   * @param {number} radius Where the names start.
   */
  constructor(lettering, radius) {
    this.lettering = lettering;
    this.radius = radius;
  }

  /**
   * Writes the first form of a name that fits along its arc, or else one that fits outwards.
   * @param {string[][]} forms The lines of each form, from the widest to the narrowest.
   * @param {import("./sprites.js").Style} style
   * @param {Arc} arc
   */
  write(forms, style, arc) {
    const angle = arc.start + arc.span / 2;
    const room = Math.min(arc.span, WIDEST_ALONG) * this.radius;
    // No name is upside down.
    const tiltAlong = (Math.sin(angle) >= 0 ? 1 : -1) * (TURN / 4) - angle;
    const tiltOutward = (Math.cos(angle) >= 0 ? 0 : TURN / 2) - angle;
    return forms.some((lines) => {
      const sprite = spriteOf(lines, style, this.lettering.ratio);
      const { width, height } = sprite;
      return (
        (width <= room &&
          this.#place(sprite, { arc, angle, along: width, outward: height }, tiltAlong)) ||
        (lines.length === 1 &&
          this.#place(sprite, { arc, angle, along: height, outward: width }, tiltOutward))
      );
    });
  }

  /** @param {Point} pixel */
  arcAt([x, y]) {
    const { width, height } = this.lettering.lens;
    const [right, up] = [x - width / 2, height / 2 - y];
    return this.#plates.find(({ angle, along, outward }) => {
      const out = right * Math.cos(angle) + up * Math.sin(angle) - this.radius;
      const aside = up * Math.cos(angle) - right * Math.sin(angle);
      return out >= 0 && out <= outward && Math.abs(aside) <= along / 2;
    })?.arc;
  }

  /**
   * Returns the pixel at some distance from the middle of a plate's foot.
   * @param {Plate} plate
   * @param {number} out
   * @param {number} aside
   * @returns {Point}
   */
  #pixelOf({ angle }, out, aside) {
    const { width, height } = this.lettering.lens;
    const [cos, sin, reach] = [Math.cos(angle), Math.sin(angle), this.radius + out];
    return [width / 2 + reach * cos - aside * sin, height / 2 - reach * sin - aside * cos];
  }

  /** @param {Plate} plate */
  #hasRoomFor(plate) {
    const isClear = this.#plates.every(({ angle, along }) => {
      const apart = Math.acos(Math.cos(angle - plate.angle)) * this.radius;
      return apart >= (along + plate.along) / 2 - BLEED;
    });
    const side = plate.along / 2 - BLEED;
    const points = [BLEED, plate.outward / 2, plate.outward - BLEED].flatMap((out) =>
      [-side, 0, side].map((aside) => this.#pixelOf(plate, out, aside)),
    );
    const isFree = (/** @type {Point} */ [left, top]) =>
      this.lettering.isFree({ left, top, width: 0, height: 0 });
    return isClear && points.every(isFree);
  }

  /**
   * @param {Sprite} sprite
   * @param {Plate} plate
   * @param {number} tilt
   */
  #place({ width, height, picture }, plate, tilt) {
    if (!this.#hasRoomFor(plate)) return false;
    this.#plates.push(plate);
    const { context, ratio } = this.lettering;
    const image = picture();
    context.save();
    context.translate(...this.#pixelOf(plate, plate.outward / 2, 0));
    context.rotate(tilt);
    context.drawImage(image, -width / 2, -height / 2, image.width / ratio, image.height / ratio);
    context.restore();
    return true;
  }
}
