// Starting the page. This runs while the browser is still reading the nodes further down the file.

import { byId } from "./dom.js";
import { startChip } from "./map/chip.js";
import { startControls } from "./map/controls.js";
import { listenToPointers } from "./map/pointer.js";
import { showOutline, startStage } from "./map/stage.js";
import { startDetails } from "./panel/details.js";
import { guardDoubleClicks } from "./panel/double_clicks.js";
import { startLegend } from "./panel/legend.js";
import { startMenus } from "./panel/menus.js";
import { startRouting } from "./panel/route_details.js";
import { startSearch } from "./panel/search_box.js";
import { startSlider } from "./panel/slider.js";
import { startSaving } from "./saving/buttons.js";
import { followAddress } from "./state/address.js";

function start() {
  if (!document.getElementById("block-end")) {
    byId("notice").textContent = "This file is incomplete. Copy or download it again.";
    return;
  }
  byId("notice").replaceChildren();
  followAddress();
  startStage();
  listenToPointers();
  startControls();
  startChip();
  startSearch();
  startDetails();
  startRouting();
  startMenus();
  startSlider();
  startLegend();
  startSaving();
  guardDoubleClicks();
}

byId("notice").textContent = "Loading…";
showOutline();
document.addEventListener("DOMContentLoaded", start);
