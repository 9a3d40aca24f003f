// Dragging, zooming, hovering, searching and filtering. Names only ever become text nodes.

const LISTED = 200, GLIDE_MILLISECONDS = 450;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let foldedNames = null, drag = null, glide = 0;

function listButton(text, colour, onClick) {
  const button = Object.assign(document.createElement("button"), { textContent: text, title: text, onclick: onClick });
  button.style.setProperty("--colour", colour);
  return button;
}

function listNodes(id, nodes) {
  const buttons = nodes.slice(0, LISTED).map((node) =>
    listButton(data.names[node], colourOf(data.groups[node]), () => select(node)));
  element(id).replaceChildren(...buttons);
}

function describe(node) {
  const group = data.legend.names[data.groups[node]], { title } = data.legend;
  const parts = [
    group && title.toLowerCase() !== data.measure && `${title} ${group}`.trim(),
    data.amounts && `${data.measure}: ${data.amounts[node].toLocaleString("en")}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function neighboursOf(node) {
  const found = [];
  for (let at = data.edges.indexOf(node); at >= 0; at = data.edges.indexOf(node, at + 1)) {
    found.push(data.edges[at ^ 1]);
  }
  return found.sort((first, second) => first - second);
}

function glideTo(node) {
  applyView();
  const start = view, target = [-xs[node], -ys[node]], began = performance.now();
  const duration = matchMedia("(prefers-reduced-motion)").matches ? 1e-9 : GLIDE_MILLISECONDS;
  cancelAnimationFrame(glide);
  (function step() {
    const share = Math.min(1, (performance.now() - began + 1e-6) / duration);
    view = translated(start, partWay(target, share * (2 - share)));
    state.moving = share < 1;
    draw();
    if (share < 1) glide = requestAnimationFrame(step);
  })();
}

function select(node) {
  Object.assign(state, { selected: node, neighbours: node < 0 ? [] : neighboursOf(node) });
  element("selection").hidden = node < 0;
  element("tooltip").hidden = true;
  if (node < 0) return redraw();
  if (!shown(node)) showOnly([]);
  const sampled = data.edges.length / 2 < data.edgeCount ? " Its neighbours in the sample:" : "";
  element("selected").textContent = data.names[node];
  element("details").textContent = `${describe(node)}${sampled && `.${sampled}`}`;
  listNodes("neighbours", state.neighbours);
  glideTo(node);
}

function nodeAt({ offsetX, offsetY }) {
  let best = -1, least = Infinity;
  for (let node = 0; node < count; node++) {
    const square = (screenX(node) - offsetX) ** 2 + (screenY(node) - offsetY) ** 2;
    if (square < least && shown(node)) [best, least] = [node, square];
  }
  return best >= 0 && Math.sqrt(least) < radiusOf(best) + 6 ? best : -1;
}

function hover(event) {
  const node = nodeAt(event), tooltip = element("tooltip");
  tooltip.hidden = node < 0;
  canvas.style.cursor = node < 0 ? "" : "pointer";
  if (node < 0) return;
  tooltip.textContent = `${data.names[node]}\n${describe(node)}`.trimEnd();
  tooltip.style.left = `${Math.min(event.offsetX + 12, canvas.clientWidth - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${Math.min(event.offsetY + 12, canvas.clientHeight - tooltip.offsetHeight)}px`;
}

const placeOf = (event) =>
  insideDisk([(event.offsetX - screen.x) / screen.radius, (screen.y - event.offsetY) / screen.radius]);

canvas.onpointerdown = (event) => {
  cancelAnimationFrame(glide);
  canvas.setPointerCapture(event.pointerId);
  drag = { view, from: placeOf(event), x: event.offsetX, y: event.offsetY, moved: false };
};
canvas.onpointermove = (event) => {
  if (!drag) return hover(event);
  drag.moved ||= Math.hypot(event.offsetX - drag.x, event.offsetY - drag.y) > 3;
  if (!drag.moved) return;
  element("tooltip").hidden = true;
  view = translated(drag.view, shiftBetween(drag.from, placeOf(event)));
  redraw(true);
};
canvas.onpointerup = (event) => {
  if (drag && !drag.moved) select(nodeAt(event));
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.onpointerleave = () => (element("tooltip").hidden = true);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const from = placeOf(event), zoom = Math.max(1, Math.min(200, view.zoom * Math.exp(-event.deltaY / 500)));
  // What lies under the pointer stays there.
  view = translated({ ...view, zoom }, shiftBetween(from, insideDisk(scaled(from, view.zoom / zoom))));
  screen.radius = 0.96 * Math.min(screen.x, screen.y) * zoom;
  redraw(true);
}, { passive: false });

// Exact matches come first, then those that start with the text, then the rest.
function matches(text) {
  foldedNames ??= data.names.map(folded);
  const wanted = folded(text.trim()), ranks = [[], [], [], []];
  foldedNames.forEach((name, node) => {
    const at = wanted ? name.indexOf(wanted) : -1;
    if (at >= 0) ranks[data.names[node] === text ? 0 : name === wanted ? 1 : at === 0 ? 2 : 3].push(node);
  });
  return ranks.flat();
}

element("search").oninput = ({ target }) => {
  const found = matches(target.value);
  listNodes("matches", found);
  if (target.value.trim() && !found.length) element("matches").textContent = "No name matches.";
};
element("search").onkeydown = ({ key, target }) => {
  if (key === "Enter") select(matches(target.value)[0] ?? -1);
};

function markLegend() {
  [...element("legend").children].forEach((button, group) =>
    button.setAttribute("aria-pressed", !state.only.size || state.only.has(group)));
}

// Thousands of buttons would make the page slow to open and to filter, so they come on request.
function extendLegend() {
  const { names } = data.legend, first = element("legend").children.length;
  element("legend").append(...names.slice(first, first + LISTED).map((name, at) =>
    listButton(name, colourOf(first + at), () => toggle(first + at))));
  const unlisted = names.length - first - LISTED;
  element("more").hidden = unlisted <= 0;
  element("more").textContent = `List more (${unlisted.toLocaleString("en")} left)`;
  markLegend();
}

function showOnly(groups) {
  state.only = new Set(groups);
  markLegend();
  redraw();
}

function toggle(group) {
  showOnly(state.only.has(group) ? [...state.only].filter((other) => other !== group) : [...state.only, group]);
}

element("reset").onclick = () => {
  cancelAnimationFrame(glide);
  view = home();
  showOnly([]);
  select(-1);
};

element("key").hidden = data.legend.names.length < 2;
element("legend-title").textContent = data.legend.title;
element("more").onclick = extendLegend;
extendLegend();
new ResizeObserver(() => redraw()).observe(canvas);
draw();
