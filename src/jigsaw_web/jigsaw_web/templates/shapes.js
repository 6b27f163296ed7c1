// Plane geometry on outlines, which are flat arrays of x and y, with y down.
const pathData = (outline, closed = true) => `M${outline.join(" ")}${closed ? "Z" : ""}`;
const pathOf = (className, outlines, closed = true) =>
  svgElement("path", { class: className, d: outlines.map((outline) => pathData(outline, closed)).join("") });
const rectangle = ([left, top, right, bottom]) => [left, top, right, top, right, bottom, left, bottom];

function boundsOf(outline) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < outline.length; at++) {
    box[at % 2] = Math.min(box[at % 2], outline[at]);
    box[2 + (at % 2)] = Math.max(box[2 + (at % 2)], outline[at]);
  }
  return box;
}

const breadthOf = ([left, top, right, bottom]) => Math.max(right - left, bottom - top);

function centreOf(outline) {
  const sum = [0, 0];
  outline.forEach((value, at) => (sum[at % 2] += value));
  return sum.map((total) => (2 * total) / outline.length);
}

function encloses(outline, x, y) {
  let inside = false;
  for (let at = 0, before = outline.length - 2; at < outline.length; before = at, at += 2) {
    const [x0, y0, x1, y1] = [outline[before], outline[before + 1], outline[at], outline[at + 1]];
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
  }
  return inside;
}

function sideOf(outline, side) {
  const length = outline.length / 4;
  return [...outline, outline[0], outline[1]].slice(side * length, (side + 1) * length + 2);
}

const reversed = (outline) => outline.map((_, at) => outline[outline.length - 2 - at + 2 * (at % 2)]);

function transformed(outline, { a, b, c, d, e, f }) {
  return outline.map((value, at) => (at % 2 ? b * outline[at - 1] + d * value + f : a * value + c * outline[at + 1] + e));
}

function circle([x, y], radius) {
  return Array.from({ length: 64 }, (_, at) => {
    const angle = (Math.floor(at / 2) * Math.PI) / 16;
    return at % 2 ? y + radius * Math.sin(angle) : x + radius * Math.cos(angle);
  });
}

// Returns the turn, scale and shift that take one outline nearest to another, point for point.
function similarity(from, to) {
  const [[x0, y0], [x1, y1]] = [centreOf(from), centreOf(to)];
  let [a, b, norm] = [0, 0, 0];
  for (let at = 0; at < from.length; at += 2) {
    const [x, y, u, v] = [from[at] - x0, from[at + 1] - y0, to[at] - x1, to[at + 1] - y1];
    [a, b, norm] = [a + x * u + y * v, b + x * v - y * u, norm + x * x + y * y];
  }
  [a, b] = [a / norm, b / norm];
  return new DOMMatrix([a, b, -b, a, x1 - a * x0 + b * y0, y1 - b * x0 - a * y0]);
}

let clipCount = 0;

// Draws the part of a picture that is inside an outline.
function cutOut(picture, outline, matrix = new DOMMatrix()) {
  const id = `clip-${clipCount++}`;
  const { url, width, height } = picture;
  return svgElement(
    "g",
    { transform: matrix },
    svgElement("clipPath", { id }, svgElement("path", { d: pathData(outline) })),
    svgElement("image", { href: url, width, height, preserveAspectRatio: "none", "clip-path": `url(#${id})` }),
  );
}
