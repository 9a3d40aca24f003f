// The chip in the corner of the map, which names the filter, and adds to it or ends it.

import { chosenGroups } from "../data/filters.js";
import { byId, notify } from "../dom.js";
import { showAll, toggleAdding } from "../state/actions.js";
import { current, watch } from "../state/store.js";
import { filterInWords, groupNouns } from "../wording.js";
import { canvas } from "./stage.js";

const chip = byId("chosen");
const addMore = byId("add-more");

/** @param {import("../state/store.js").State} state */
function show({ node, filter, colouring, adding }) {
  const focused = chip.contains(document.activeElement) ? document.activeElement : null;
  chip.hidden = node < 0 && !filter.length;
  addMore.hidden = !chosenGroups(filter, colouring).length;
  addMore.ariaPressed = String(adding);
  const words = filter.length ? `Only ${filterInWords(filter)}` : "";
  Object.assign(byId("filter"), { textContent: words, title: words });
  if (focused?.closest("[hidden]")) canvas.focus();
}

export function startChip() {
  byId("show-all").addEventListener("click", showAll);
  addMore.addEventListener("click", () => {
    toggleAdding();
    const { adding, colouring } = current();
    notify(adding ? `Choose more ${groupNouns(colouring)[1]} in the legend.` : "");
  });
  watch(["node", "filter", "colouring", "adding"], show);
}
