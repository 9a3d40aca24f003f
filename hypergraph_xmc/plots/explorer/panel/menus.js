// The menus for the layout, the colouring and the level.

import { about } from "../data/about.js";
import { colourings, levels, slices } from "../data/colourings.js";
import { layouts } from "../data/layouts.js";
import { byId } from "../dom.js";
import { chooseLayout, chooseLevel, colourBy } from "../state/actions.js";
import { current, watch } from "../state/store.js";
import { counted, groupNouns } from "../wording.js";
import { chosenSlice } from "./slider.js";

const layoutMenu = /** @type {HTMLSelectElement} */ (byId("layout"));
const colourMenu = /** @type {HTMLSelectElement} */ (byId("colouring"));
const levelMenu = /** @type {HTMLSelectElement} */ (byId("level"));

/** All levels share one entry in the menu, which is that of the model's own level. */
const offered = colourings.filter(
  ({ level, time }) => (level < 0 && time === undefined) || level === about.level,
);

function startLayoutMenu() {
  layoutMenu.append(...layouts.map(({ title }) => new Option(title)));
  layoutMenu.addEventListener("change", () => chooseLayout(layouts[layoutMenu.selectedIndex]));
  layoutMenu.hidden = layouts.length < 2;
  watch(["layout"], ({ layout }) => {
    layoutMenu.selectedIndex = layouts.indexOf(layout);
    byId("notes").textContent = layout.notes.join(" ");
  });
}

export function startMenus() {
  startLayoutMenu();
  colourMenu.append(...offered.map(({ title }) => new Option(title)));
  if (slices.length) colourMenu.append(new Option("Community in time"));
  colourMenu.addEventListener("change", () => {
    const colouring = offered[colourMenu.selectedIndex] ?? chosenSlice();
    colourBy(colouring.level < 0 ? colouring : levels[current().level]);
  });
  for (const level of levels) {
    levelMenu.append(new Option(counted(level.names.length, ...groupNouns(level))));
  }
  levelMenu.addEventListener("change", () => chooseLevel(levelMenu.selectedIndex));
  byId("level-choice").hidden = levels.length < 2;
  byId("menus").hidden = colourings.length < 2;
  watch(["colouring", "level"], ({ colouring, level }) => {
    const place = colouring.time === undefined ? offered.indexOf(colouring) : offered.length;
    colourMenu.selectedIndex = colouring.level < 0 ? place : 0;
    levelMenu.selectedIndex = level;
  });
}
