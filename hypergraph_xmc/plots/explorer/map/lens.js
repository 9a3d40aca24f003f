// A lens converts between points of the plane and pixels of the screen, for one view of a sheet.

import { scaled } from "../geometry.js";

/** @typedef {import("../geometry.js").Point} Point */

const DISK_SHARE = 0.96;
const RING_SHARE = 0.036;
const ROOM_FOR_NAMES = 14;

export class Lens {
  // `aim` stores its result here, because allocating an array for each point would be slow.
  x = 0.5;
  y = 0.5;
  diskX = 0.5;
  diskY = 0.5;

  /**
   * @param {import("../layout/sheets.js").Sheet} sheet
   * @param {import("../geometry.js").View} view
   * @param {number} width
   * @param {number} height
   */
  constructor(sheet, view, width, height) {
    this.sheet = sheet;
    this.bend = sheet.layout.bend;
    this.view = view;
    this.width = width;
    this.height = height;
    this.span = Math.min(width, height);
    this.ringRoom = RING_SHARE * this.span;
    const margin = sheet.rings.length ? this.ringRoom + ROOM_FOR_NAMES : 0;
    this.radius = Math.max(1, (DISK_SHARE * this.span) / 2 - margin) * view.zoom;
    this.centreX = view.centre[0];
    this.centreY = view.centre[1];
  }

  /**
   * Finds where a point appears, in the unit disk and on the screen. This is `seenFrom`, unrolled.
   * @param {number} x
   * @param {number} y
   */
  aim(x, y) {
    const real = 1 - this.bend * (this.centreX * x + this.centreY * y);
    const imaginary = this.bend * (this.centreY * x - this.centreX * y);
    const dx = x - this.centreX;
    const dy = y - this.centreY;
    const inverse = 1 / (real * real + imaginary * imaginary);
    this.diskX = (dx * real + dy * imaginary) * inverse;
    this.diskY = (dy * real - dx * imaginary) * inverse;
    this.x = this.width / 2 + this.radius * this.diskX;
    this.y = this.height / 2 - this.radius * this.diskY;
  }

  /**
   * Returns the direction in which a point of the rim appears. Whole turns are kept.
   * @param {number} angle
   */
  onRim(angle) {
    const [x, y] = [Math.cos(angle), Math.sin(angle)];
    const { centreX, centreY } = this;
    return angle - 2 * Math.atan2(centreY * x - centreX * y, 1 - centreX * x - centreY * y);
  }

  /** Whether the last point that was aimed at is on the screen. */
  get inSight() {
    return this.x >= 0 && this.x < this.width && this.y >= 0 && this.y < this.height;
  }

  /** The scale at the last point that was aimed at: 1 in the middle, and 0 at the rim. */
  get room() {
    return 1 - this.bend * (this.diskX * this.diskX + this.diskY * this.diskY);
  }

  /**
   * Returns the place in the unit disk that a pixel shows, or the nearest one inside the rim.
   * @param {Point} pixel
   */
  seenAt([x, y]) {
    const seen = scaled([x - this.width / 2, this.height / 2 - y], 1 / this.radius);
    return this.bend ? scaled(seen, Math.min(1, 0.98 / Math.hypot(...seen))) : seen;
  }
}
