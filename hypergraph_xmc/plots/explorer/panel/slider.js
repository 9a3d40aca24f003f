// The slider, which colours the nodes by their communities in one slice of time.

import { slices } from "../data/colourings.js";
import { byId } from "../dom.js";
import { colourBy } from "../state/actions.js";
import { watch } from "../state/store.js";

const slider = /** @type {HTMLInputElement} */ (byId("time"));

/** Returns the colouring of the slice at which the slider stands. */
export function chosenSlice() {
  return slices[slider.valueAsNumber];
}

export function startSlider() {
  if (!slices.length) return;
  byId("time-choice").hidden = false;
  Object.assign(slider, { max: slices.length - 1, value: 0 });
  slider.addEventListener("input", () => colourBy(chosenSlice()));
  // A click where the slider stands already changes nothing, and must still show that slice.
  slider.addEventListener("click", () => colourBy(chosenSlice()));
  watch(["colouring"], ({ colouring }) => {
    if (colouring.time !== undefined) slider.valueAsNumber = slices.indexOf(colouring);
    slider.ariaValueText = colouring.time ?? "all times";
    byId("time-shown").textContent = `Time: ${slider.ariaValueText}`;
  });
}
