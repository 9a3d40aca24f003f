// Reading the blocks of data that Python puts in the page. Each is decoded when it is first needed.

/** @typedef {Int8Array | Int16Array | Int32Array} Integers */

const ARRAYS = { int8: Int8Array, int16: Int16Array, int32: Int32Array };

/**
 * Returns a function that computes its value on the first call, and then remembers it.
 * @template Value
 * @param {() => Value} compute
 * @returns {() => Value}
 */
export function lazy(compute) {
  /** @type {{value: Value} | undefined} */
  let known;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

/** @param {string} name */
function block(name) {
  const found = document.getElementById(`block-${name}`);
  if (!found) throw new Error(`The file is incomplete: it lacks the block "${name}".`);
  return found;
}

/**
 * @param {string} name
 * @returns {any}
 */
export function readJson(name) {
  return JSON.parse(block(name).textContent);
}

/** @param {string} text */
function bytesOf(text) {
  // Browsers from before 2025 lack the fast decoder.
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

/**
 * @param {string} name
 * @returns {Integers}
 */
export function readIntegers(name) {
  const { dataset, textContent } = block(name);
  return new ARRAYS[/** @type {keyof typeof ARRAYS} */ (dataset.type)](bytesOf(textContent).buffer);
}

/** @param {string} name */
export function readFloats(name) {
  return new Float64Array(bytesOf(block(name).textContent).buffer);
}

/**
 * Returns interleaved x and y. They are stored in fixed point, which stays precise near the rim.
 * @param {string} name
 */
export function readPlaces(name) {
  const stored = readIntegers(name);
  const places = new Float64Array(stored.length);
  for (let at = 0; at < stored.length; at++) places[at] = stored[at] / 2 ** 30;
  return places;
}
