// Sorting very many numbers. A radix sort is several times as fast as a sort that compares.

const DIGITS = 2 ** 16;

/**
 * Returns four digits for each value, the least first, which are ordered as the values are.
 * @param {Float64Array} values
 */
function digitsOf(values) {
  // Adding zero turns −0 into 0.
  const digits = new Uint16Array(values.map((value) => value + 0).buffer);
  for (let at = 0; at < values.length; at++) {
    if (values[at] >= 0) digits[4 * at + 3] ^= DIGITS / 2;
    else for (let place = 0; place < 4; place++) digits[4 * at + place] ^= DIGITS - 1;
  }
  return digits;
}

/**
 * Returns the indices that sort some values. Equal ones keep their order.
 * @param {Float64Array} values
 */
export function sortingOrder(values) {
  const digits = digitsOf(values);
  let order = new Int32Array(values.length).map((_, at) => at);
  let spare = new Int32Array(values.length);
  for (let place = 0; place < 4; place++) {
    const starts = new Int32Array(DIGITS + 1);
    for (let at = place; at < digits.length; at += 4) starts[digits[at] + 1]++;
    for (let digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
    for (let at = 0; at < order.length; at++) {
      spare[starts[digits[4 * order[at] + place]]++] = order[at];
    }
    [order, spare] = [spare, order];
  }
  return order;
}
