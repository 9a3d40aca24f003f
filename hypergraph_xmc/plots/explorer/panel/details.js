// The part of the panel that describes the route, the selected node, or else the shown groups.

import { byId } from "../dom.js";
import { watch } from "../state/store.js";
import { groupDetails } from "./group_details.js";
import { nodeDetails } from "./node_details.js";
import { routeDetails } from "./route_details.js";

/** @param {import("../state/store.js").State} state */
function show({ node, target, filter, colouring, level }) {
  const panel = byId("details");
  const hadFocus = panel.contains(document.activeElement);
  let details = null;
  if (target >= 0) details = routeDetails(node, target);
  else if (node >= 0) details = nodeDetails(node, level);
  else if (filter.length) details = groupDetails(filter, colouring, level);
  byId("overview").hidden = details !== null;
  byId("selection").hidden = details === null;
  byId("selected").textContent = details?.heading ?? "";
  byId("summary").textContent = details?.summary ?? "";
  byId("parts").replaceChildren(...(details?.parts ?? []));
  panel.scrollTop = 0;
  // The focused row was removed, so keyboard navigation would otherwise restart at the top.
  if (hadFocus) byId(details ? "selected" : "disk").focus();
}

export function startDetails() {
  watch(["node", "target", "filter", "colouring", "level"], show);
}
