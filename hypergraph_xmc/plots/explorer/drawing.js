// Painting the canvas. Points come most important first, and edges in random order.

const EDGES_AT_REST = 8000, EDGES_IN_MOTION = 1200, POINTS_IN_MOTION = 1000, NAMES = 40;
const canvas = element("disk");
const context = canvas.getContext("2d");
const colourOf = (group) => data.legend.colours.at(group);
const pixelColours = new Uint32Array(Uint8Array.from(data.legend.colours.flatMap((colour) =>
  `${colour}ff`.match(/\w\w/g).map((digits) => parseInt(digits, 16)))).buffer);
const sketch = document.createElement("canvas");
const baseRadius = Math.max(0.9, Math.min(6, 24 / count ** 0.31));
// Setting a colour is slow, and there may be far more groups than colours.
const nodesByColour = Map.groupBy(data.names.keys(), (node) => colourOf(data.groups[node]));

const state = { selected: -1, neighbours: [], only: new Set(), moving: false };
const screen = { x: 0, y: 0, radius: 1 };
const shown = (node) => state.only.size === 0 || state.only.has(data.groups[node]);
const screenX = (node) => screen.x + screen.radius * xs[node];
const screenY = (node) => screen.y - screen.radius * ys[node];
const inSight = (node) =>
  Math.abs(screenX(node) - screen.x) < screen.x && Math.abs(screenY(node) - screen.y) < screen.y;

// Things shrink towards the rim, though less than the geometry would have it.
function radiusOf(node) {
  const room = Math.sqrt(1 - 0.85 * bend * (xs[node] ** 2 + ys[node] ** 2));
  return Math.max(0.6, 1.25 * baseRadius * data.radii[node] * room * view.zoom ** 0.35);
}

function addGeodesic(first, second) {
  const x = screenX(first), y = screenY(first), dx = screenX(second) - x, dy = screenY(second) - y;
  const angle = leavingAngle(first, second), chord = Math.hypot(dx, dy);
  context.moveTo(x, y);
  if (Math.abs(angle) * chord < 1) return context.lineTo(x + dx, y + dy);
  const offset = 0.5 / Math.tan(angle);
  const centreX = x + dx / 2 - dy * offset, centreY = y + dy / 2 + dx * offset;
  const start = Math.atan2(y - centreY, x - centreX);
  context.arc(centreX, centreY, Math.hypot(x - centreX, y - centreY), start, start + 2 * angle, angle < 0);
}

// Returns how many edges were drawn. Short paths stroke much faster than one long one.
function drawEdges() {
  const budget = state.moving ? EDGES_IN_MOTION : EDGES_AT_REST;
  const opacity = Math.max(0.07, Math.min(0.4, 7 / Math.sqrt(Math.min(EDGES_AT_REST, data.edges.length / 2))));
  context.strokeStyle = `rgb(90 96 104 / ${opacity})`;
  context.lineWidth = 0.7;
  let drawn = 0;
  for (let at = 0; at < data.edges.length && drawn < budget; at += 2) {
    const first = data.edges[at], second = data.edges[at + 1];
    if (!shown(first) || !shown(second) || !(inSight(first) || inSight(second))) continue;
    context.beginPath();
    addGeodesic(first, second);
    context.stroke();
    drawn++;
  }
  return drawn;
}

function drawDot(node, radius) {
  context.beginPath();
  context.arc(screenX(node), screenY(node), radius, 0, 2 * Math.PI);
  context.fill();
}

// One picture of the lesser points costs far less than a call to the canvas for each.
function sketchPoints(first) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (first >= count || !width || !height) return;
  const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer);
  for (let node = count - 1; node >= first; node--) {
    if (!shown(node) || !inSight(node)) continue;
    const side = Math.round(1.8 * radiusOf(node)), colour = pixelColours.at(data.groups[node]);
    const left = Math.round(screenX(node) - side / 2), top = Math.round(screenY(node) - side / 2);
    for (let y = Math.max(0, top); y < Math.min(height, top + side); y++) {
      for (let x = Math.max(0, left); x < Math.min(width, left + side); x++) pixels[y * width + x] = colour;
    }
  }
  Object.assign(sketch, { width, height }).getContext("2d").putImageData(image, 0, 0);
  context.drawImage(sketch, 0, 0);
}

function drawPoints() {
  const detailed = state.moving ? POINTS_IN_MOTION : count;
  sketchPoints(detailed);
  for (const [colour, nodes] of nodesByColour) {
    context.fillStyle = colour;
    for (const node of nodes) {
      if (node >= detailed) break;
      if (!shown(node) || !inSight(node)) continue;
      const radius = radiusOf(node);
      // Squares are far cheaper, and look the same when tiny.
      if (radius > 1.5) drawDot(node, radius);
      else context.fillRect(screenX(node) - 0.9 * radius, screenY(node) - 0.9 * radius, 1.8 * radius, 1.8 * radius);
    }
  }
}

function drawSelection() {
  context.fillStyle = "rgb(255 255 255 / 0.6)";
  context.fillRect(0, 0, 2 * screen.x, 2 * screen.y);
  context.strokeStyle = "rgb(34 38 43 / 0.55)";
  context.lineWidth = 1;
  const neighbours = state.neighbours.filter(shown).slice(0, EDGES_IN_MOTION);
  context.beginPath();
  for (const node of neighbours) addGeodesic(state.selected, node);
  context.stroke();
  for (const node of [...neighbours, state.selected]) {
    context.fillStyle = colourOf(data.groups[node]);
    drawDot(node, radiusOf(node) + (node === state.selected ? 4 : 1.5));
    context.stroke();
  }
}

function* nodesToName() {
  if (state.selected >= 0) yield* [state.selected, ...state.neighbours];
  for (let node = 0; node < count; node++) {
    if (bend * (xs[node] ** 2 + ys[node] ** 2) < 0.93 || count < 200) yield node;
  }
}

function drawNames() {
  Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
  Object.assign(context, { fillStyle: "#22262b", strokeStyle: "white", lineWidth: 3 });
  const taken = [];
  let tries = 10 * NAMES;
  for (const node of nodesToName()) {
    if (!shown(node) || !inSight(node)) continue;
    if (taken.length === NAMES || tries-- === 0) break;
    const name = data.names[node].length > 40 ? `${data.names[node].slice(0, 39)}…` : data.names[node];
    const x = screenX(node), y = screenY(node) - radiusOf(node) - 6, half = context.measureText(name).width / 2 + 4;
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 16)) continue;
    taken.push({ x, y, half });
    context.strokeText(name, x, y);
    context.fillText(name, x, y);
  }
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(screen, { x: width / 2, y: height / 2, radius: 0.48 * Math.min(width, height) * view.zoom });
  context.scale(devicePixelRatio, devicePixelRatio);
  applyView();
  if (bend) {
    Object.assign(context, { fillStyle: "#fbfbfc", strokeStyle: "#41464c" });
    context.arc(screen.x, screen.y, screen.radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
  const edges = drawEdges();
  drawPoints();
  if (state.selected >= 0) drawSelection();
  drawNames();
  const thinned = `Showing ${edges.toLocaleString("en")} of ${data.edgeCount.toLocaleString("en")} edges.`;
  element("status").textContent = `${data.notes} ${edges < data.edgeCount ? thinned : ""}`;
}

let frame = 0, rest = 0;

// Draw once in the next frame. In motion that is a sketch, and the full picture follows.
function redraw(moving = false) {
  state.moving = moving;
  cancelAnimationFrame(frame);
  clearTimeout(rest);
  frame = requestAnimationFrame(() => {
    draw();
    if (moving) rest = setTimeout(redraw, 200);
  });
}
