// The colours and fonts of the map.

export const PAPER = "#ffffff";
export const INK = "#1f242b";
export const FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, Inter, sans-serif";

/** @param {string} colour A colour as #rrggbb. */
export function channelsOf(colour) {
  return [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
}

/**
 * Returns a shade of a colour that is dark enough for text on white.
 * @param {string} colour
 */
export function darkened(colour) {
  const [red, green, blue] = channelsOf(colour);
  const factor = Math.min(0.85, 72 / (0.3 * red + 0.59 * green + 0.11 * blue));
  return `rgb(${red * factor} ${green * factor} ${blue * factor})`;
}
