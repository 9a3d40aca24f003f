// The data, and the view of it. Points are complex numbers, held as [x, y].

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const count = data.names.length;
const bend = data.hyperbolic ? 1 : 0;

const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
const plus = ([a, b], [c, d]) => [a + c, b + d];
const scaled = ([a, b], factor) => [a * factor, b * factor];
const conjugate = ([a, b]) => [a, -b];

// The view is the isometry z ↦ (az + b) / (b̄z + ā), or z + b in a flat scene.
const home = () => ({ a: [1, 0], b: [0, 0], zoom: 1 });
let view = home();

// Where each point is in the unit disk under the view.
const xs = new Float64Array(count);
const ys = new Float64Array(count);

function applyView() {
  const [[ax, ay], [bx, by]] = [view.a, view.b];
  for (let node = 0; node < count; node++) {
    const x = data.points[2 * node], y = data.points[2 * node + 1];
    const topX = ax * x - ay * y + bx, topY = ax * y + ay * x + by;
    const bottomX = bend * (bx * x + by * y) + ax, bottomY = bend * (bx * y - by * x) - ay;
    const square = bottomX * bottomX + bottomY * bottomY;
    xs[node] = (topX * bottomX + topY * bottomY) / square;
    ys[node] = (topY * bottomX - topX * bottomY) / square;
  }
}

// Follow a view by the translation that takes the origin to `shift`.
function translated({ a, b, zoom }, shift) {
  const factor = 1 / Math.sqrt(1 - bend * (shift[0] ** 2 + shift[1] ** 2));
  return {
    a: scaled(plus(a, scaled(times(shift, conjugate(b)), bend)), factor),
    b: scaled(plus(b, times(shift, conjugate(a))), factor),
    zoom,
  };
}

// The translation that takes one place to another.
function shiftBetween(from, to) {
  const [p, q] = [from, to].map(([x, y]) => bend * (x * x + y * y));
  return scaled(plus(scaled(to, 1 - p), scaled(from, q - 1)), 1 / (1 - p * q));
}

// The point at some share of the geodesic from the origin.
function partWay(point, share) {
  const length = Math.hypot(...point) || 1e-12;
  const reached = bend ? Math.tanh(share * Math.atanh(Math.min(length, 1 - 1e-12))) : share * length;
  return scaled(point, reached / length);
}

function insideDisk(point) {
  return bend ? scaled(point, Math.min(1, 0.98 / Math.hypot(...point))) : point;
}

// The angle at which the geodesic between two points leaves their chord.
function leavingAngle(first, second) {
  const cross = xs[first] * ys[second] - ys[first] * xs[second];
  return bend * Math.atan2(cross, 1 - xs[first] * xs[second] - ys[first] * ys[second]);
}
