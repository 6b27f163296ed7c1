"use strict";
const { pieces, sheets } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const board = pieces.length ? sheets[0] : null;
const sources = sheets.slice(board ? 1 : 0);
const CROWDED = 6;
const MOST_NUMBERS_AT_FIRST = 300;
let current = 0;

function svgNode(parent, name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return parent.appendChild(node);
}

const centre = (corners) => [0, 1].map((axis) => corners.reduce((sum, point) => sum + point[axis], 0) / 4);
const diagonal = ([a, , c]) => Math.hypot(a[0] - c[0], a[1] - c[1]);
const heading = ([a, b, c, d]) => Math.atan2(b[1] - a[1] + c[1] - d[1], b[0] - a[0] + c[0] - d[0]);

// Draws a sheet, or with `focus` only the part around that piece.
function drawSheet(parent, sheet, focus) {
  let box = [0, 0, sheet.width, sheet.height];
  if (focus) {
    const reach = 1.3 * diagonal(focus);
    box = [...centre(focus).map((at) => at - reach), 2 * reach, 2 * reach];
  }
  const svg = svgNode(parent, "svg", { viewBox: box.join(" "), role: "img", "aria-label": sheet.title });
  svgNode(svg, "image", { href: sheet.image, width: sheet.width, height: sheet.height, preserveAspectRatio: "none" });
  for (const outline of sheet.rejects) svgNode(svg, "polygon", { points: outline.join(" "), class: "reject" });
  for (const [id, corners] of Object.entries(sheet.corners)) {
    const [x, y] = centre(corners);
    if (x < box[0] || y < box[1] || x > box[0] + box[2] || y > box[1] + box[3]) continue;
    svgNode(svg, "polygon", { points: corners.join(" "), class: "piece", "data-id": id });
    svgNode(svg, "text", { x, y, "font-size": diagonal(corners) / (focus ? 5 : 3.6) }).textContent = id;
  }
}

function instruction(piece, source) {
  if (!piece.cell) return `Piece ${piece.id} is loose: ${piece.reason}`;
  const [assembly, row, col] = piece.cell;
  const several = pieces.some((other) => other.cell && other.cell[0] > 1);
  let text = `Piece ${piece.id} goes in row ${row + 1}, column ${col + 1}${several ? ` of assembly ${assembly}` : ""}.`;
  if (source) {
    const turn = heading(board.corners[piece.id]) - heading(source.corners[piece.id]);
    const degrees = Math.round((Math.atan2(Math.sin(turn), Math.cos(turn)) * 180) / Math.PI);
    if (Math.abs(degrees) > 4) text += ` Turn it ${Math.abs(degrees)}° ${degrees > 0 ? "clockwise" : "anticlockwise"}.`;
  }
  return `${text} Its weakest join has ${Math.floor(100 * piece.confidence)}% confidence.`;
}

function show(index) {
  if (!pieces[index]) return;
  current = index;
  const piece = pieces[index];
  const source = sources.findLast((sheet) => piece.id in sheet.corners);
  byId("wanted").value = piece.id;
  byId("instruction").textContent = instruction(piece, source);
  byId("source-name").textContent = `Seen in ${piece.photo}`;
  for (const [view, sheet] of [["source", source], ["place", board]]) {
    byId(view).replaceChildren();
    if (sheet) drawSheet(byId(view), sheet, sheet.corners[piece.id]);
  }
  for (const node of document.querySelectorAll(".chosen")) node.classList.remove("chosen");
  for (const node of document.querySelectorAll(`[data-id="${piece.id}"]`)) node.classList.add("chosen");
  history.replaceState(null, "", `#${piece.id}`);
}

const showId = (id) => show(pieces.findIndex((piece) => String(piece.id) === id));

for (const sheet of sources) {
  const figure = byId("photos").appendChild(document.createElement("figure"));
  figure.classList.toggle("crowded", sources.length === 1 || Object.keys(sheet.corners).length > CROWDED);
  figure.appendChild(document.createElement("figcaption")).textContent = sheet.title;
  drawSheet(figure, sheet);
}
byId("photos-title").hidden = !sources.length;

if (board) {
  drawSheet(byId("board"), board);
  const numbers = byId("numbers");
  numbers.checked = pieces.length <= MOST_NUMBERS_AT_FIRST;
  numbers.onchange = () => byId("board").classList.toggle("numbered", numbers.checked);
  numbers.onchange();
  byId("previous").onclick = () => show(current - 1);
  byId("next").onclick = () => show(current + 1);
  byId("wanted").oninput = (event) => showId(event.target.value);
  document.onclick = (event) => showId(event.target.dataset.id);
  document.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && event.target.tagName !== "INPUT") show(current + step);
  };
  window.onhashchange = () => showId(location.hash.slice(1));
  const linked = location.hash.slice(1);
  show(0);
  showId(linked);
}
