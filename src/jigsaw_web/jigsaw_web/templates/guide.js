// The Build tab: one piece or join at a time, where it lies and where it goes.
//
// `notes` keeps what the person has done. It has `laid` (a set of ids), `setLaid`, `turnOf` and `setTurn`,
// and with a server also `verdictOn` and `setVerdict`.
let puzzle, notes;
let chosen = {}; // a piece, and perhaps one of its joins or a hole beside it
let preferredKind; // of the sheet on which the person last chose to see places

const panes = Object.fromEntries(
  ["source", "place"].map((name) => {
    const pane = byId(name);
    const viewer = new Viewer(pane, { onPick: pick, onTurn: () => turn(viewer.sheet) });
    const menu = pane.querySelector("select");
    menu.onchange = () => {
      const sheet = puzzle.sheets[menu.value];
      if (name === "place") preferredKind = sheet.kind;
      paint(panes[name], sheet, chosen.piece);
    };
    return [name, { viewer, menu, remark: pane.querySelector(".remark") }];
  }),
);

const outlineOn = (sheet, piece) => sheet.goals[piece.id] ?? sheet.outlines[piece.id];
const placeOf = (piece) => piece.places.find((sheet) => sheet.kind === preferredKind) ?? piece.places[0] ?? piece.board;
const isSource = (sheet) => sheet.kind === "photo" || sheet.kind === "table";

function startGuide() {
  const option = (sheet) => {
    const size = sheet.kind === "group" || sheet.kind === "loose" ? ` (${Object.keys(sheet.outlines).length})` : "";
    return element("option", { value: sheet.index }, sheet.title + size);
  };
  // With thousands of files, a menu of them all is slow and no use. `paint` adds the one that is shown.
  const sources = puzzle.sheets.filter((sheet) => isSource(sheet) && sheet.picture);
  const places = puzzle.sheets.filter((sheet) => !isSource(sheet) || Object.keys(sheet.goals).length || sheet.holes.length);
  panes.source.menu.replaceChildren(...sources.map(option));
  panes.place.menu.replaceChildren(...places.map(option));
  const linked = puzzle.byId.get(Number(location.hash.slice(1)) - 1);
  const first = linked ?? puzzle.nextToLay(notes.laid) ?? puzzle.pieces[0];
  byId("guide").hidden = byId("place").hidden = !first;
  if (first) {
    choose({ piece: first });
    if (!linked) panes.place.viewer.fit();
  } else if (sources.length) {
    paint(panes.source, sources[0]);
  }
}

function choose(choice, { typed = false } = {}) {
  chosen = choice;
  if (!typed) byId("wanted").value = numberOf(chosen.piece);
  history.replaceState(null, "", `#${numberOf(chosen.piece)}`);
  const { piece, join, hole } = chosen;
  const other = join?.pieces.find((each) => each !== piece);
  paint(panes.source, piece.source, piece);
  paint(panes.place, hole?.sheet ?? (other && !join.made ? other.source : placeOf(piece)), other ?? piece);
  explain();
}

// Draws everything again, after the notes have changed.
function refresh() {
  for (const pane of Object.values(panes)) if (pane.viewer.sheet) paint(pane, pane.viewer.sheet, pane.piece, false);
  if (chosen.piece) explain();
}

function paint(pane, sheet, piece, reveal = true) {
  const { viewer, menu, remark } = pane;
  pane.piece = piece;
  menu.querySelector(".extra")?.remove();
  if (!menu.querySelector(`[value="${sheet.index}"]`)) {
    menu.append(element("option", { value: sheet.index, className: "extra" }, sheet.title));
  }
  menu.value = sheet.index;
  viewer.show(sheet, notes.turnOf(sheet));

  const showsGoals = pane === panes.place && (!chosen.join || chosen.join.made);
  const outlines = showsGoals ? { ...sheet.outlines, ...sheet.goals } : sheet.outlines;
  const hole = pane === panes.place && chosen.hole?.sheet === sheet && chosen.hole;
  const focus = hole ? holeOutline(hole) : piece && outlines[piece.id];
  const shown = puzzle.withIds(Object.keys(outlines).map(Number));
  const marks = [
    pathOf("laid", shown.filter((each) => notes.laid.has(each.id)).map((each) => outlines[each.id])),
    pathOf("reject", sheet.rejects.map(([outline]) => outline)),
    pathOf("unsure", unsureSeams(sheet), false),
  ];
  marks.unshift(pathOf("ghost", Object.values(sheet.picture ? (showsGoals ? sheet.goals : {}) : outlines)));
  if (focus) {
    if (!hole && outlines[piece.id] && (!sheet.picture || (showsGoals && sheet.goals[piece.id] && sheet.kind !== "box" && !piece.turnUnknown))) {
      marks.push(drawPiece(piece, focus));
    }
    if (!showsGoals && shown.length > 1) marks.push(pathOf("shade", [rectangle(sheet.frame), focus]));
    marks.push(pathOf("halo", [focus]), pathOf("chosen", [focus]));
    if (chosen.join) marks.push(pathOf("side", [sideOf(focus, chosen.join.sides[chosen.join.pieces.indexOf(piece)])], false));
  }
  const numbered = byId("numbers").checked ? shown : [];
  viewer.mark(marks, numbered.map((each) => [outlines[each.id], numberOf(each)]));
  if (focus && reveal) viewer.reveal(focus);
  remark.textContent = sheet.kind === "loose" ? "These pieces have no place yet." : "Redrawn: this photo is not in the page.";
  remark.hidden = Boolean(sheet.picture) && sheet.kind !== "loose";
}

const drawPiece = (piece, outline) =>
  cutOut(piece.board.picture, piece.board.outlines[piece.id], similarity(piece.board.outlines[piece.id], outline));
const holeOutline = (hole) => hole.outline ?? circle(hole.centre, breadthOf(boundsOf(outlineOn(hole.sheet, hole.beside[0]))) / 3);

function unsureSeams(sheet) {
  const joins = (sheet.group?.joins ?? []).filter((join) => join.confidence < puzzle.sure);
  return joins.map((join) => sideOf(sheet.outlines[join.pieces[0].id], join.sides[0]));
}

function explain() {
  const { piece, join, hole } = chosen;
  const place = piece.turnUnknown ? piece.board : placeOf(piece);
  const outlines = [transformed(outlineOn(place, piece), new DOMMatrix().rotate(90 * notes.turnOf(place)))];
  const drawn = [drawPiece(piece, outlines[0])];
  if (join) {
    const own = join.pieces.indexOf(piece);
    const other = join.pieces[1 - own];
    const seam = sideOf(outlines[0], join.sides[own]);
    const outline = other.board.outlines[other.id];
    const ends = (side) => [...side.slice(0, 2), ...side.slice(-2)];
    const together = join.made
      ? similarity(piece.board.outlines[piece.id], outlines[0])
      : similarity(ends(sideOf(outline, join.sides[1 - own])), reversed(ends(seam)));
    outlines.push(transformed(outline, together));
    drawn.push(drawPiece(other, outlines[1]));
  }
  const [left, top, right, bottom] = boundsOf(outlines.flat());
  const margin = (right - left) / 20;
  byId("close-up").setAttribute("viewBox", `${left - margin} ${top - margin} ${right - left + 2 * margin} ${bottom - top + 2 * margin}`);
  byId("close-up").replaceChildren(...drawn);
  byId("instruction").replaceChildren(element("span", {}, hole ? aboutHole(hole) : join ? aboutJoin(join) : aboutPiece(piece)));

  const toLay = puzzle.pieces.filter((each) => each.places.length && !puzzle.isForRobot(each));
  const count = toLay.filter((each) => notes.laid.has(each.id)).length;
  Object.assign(byId("laid"), { max: toLay.length || 1, value: count });
  byId("laid-count").textContent = toLay.length ? `${count} of ${toLay.length} placed` : "";
  byId("tick").textContent = notes.laid.has(piece.id) ? "Undo" : "Placed";
  byId("tick").disabled = puzzle.isForRobot(piece) || !(piece.places.length || notes.laid.has(piece.id));
  byId("joins").disabled = !piece.joins.length;
}

// Counts rows and columns as the person sees the picture.
function cellText(group, [row, col]) {
  let { rows, cols } = group;
  for (let turns = notes.turnOf(group.sheet); turns > 0; turns--) [row, col, rows, cols] = [col, rows - 1 - row, cols, rows];
  return `row ${row + 1}, column ${col + 1}`;
}

function turnText(piece, place) {
  if (piece.turnUnknown && place.kind === "photo") return "";
  const { a, b } = similarity(piece.source.outlines[piece.id], outlineOn(place, piece));
  const clockwise = (Math.atan2(b, a) * 180) / Math.PI + 90 * (notes.turnOf(place) - notes.turnOf(piece.source));
  const degrees = ((Math.round(clockwise) + 900) % 360) - 180;
  return Math.abs(degrees) > 4 ? `${Math.abs(degrees)}° ${degrees > 0 ? "clockwise" : "anticlockwise"}` : "";
}

function whereText(piece, place) {
  if (place.kind === "box") return "where it is marked on the box";
  if (place.kind !== "group") return "into the built part, as marked";
  const group = puzzle.groups.length > 1 ? place.title : "";
  const cell = piece.cell && cellText(piece.group, piece.cell);
  return cell || group ? `in ${[group, cell].filter(Boolean).join(", ")}` : "where it is marked";
}

function aboutPiece(piece) {
  const name = element("b", {}, `Piece ${numberOf(piece)}`);
  const place = placeOf(piece);
  if (!piece.places.length) return [name, ` has no place yet: ${piece.reason}.`];
  const turn = turnText(piece, place);
  const where = whereText(piece, place);
  if (puzzle.isForRobot(piece)) return [name, ` is for the robot, which lays it ${where}${turn && `, turned ${turn}`}.`];
  const laid = piece.beside.filter((other) => notes.laid.has(other.id));
  const weakest = Math.min(...piece.joins.filter((join) => join.made).map((join) => join.confidence));
  return [
    name,
    ` goes ${where}`,
    laid.length ? [", beside ", ...listed(laid.map(numberOf))] : "",
    piece.faceDown ? ". Turn it face up." : turn ? `. Turn it ${turn}.` : ".",
    weakest < puzzle.sure ? ` Unsure: ${percent(weakest)}.` : "",
  ];
}

function aboutJoin(join) {
  const name = element("b", {}, `Pieces ${join.pieces.map(numberOf).join(" and ")}`);
  return [name, ` ${join.made ? "are joined" : "may join"} along the blue side: ${percent(join.confidence)} confidence.`];
}

function aboutHole(hole) {
  const likeliest = hole.likeliest.length ? ["Likeliest: ", ...listed(hole.likeliest.map(numberOf)), "."] : "No piece found fits it.";
  return [element("b", {}, "A hole"), ` in ${holeText(hole)}. `, likeliest];
}

const holeText = (hole) => (hole.cell ? cellText(hole.sheet.group, hole.cell) : "the built part");
const chooseHole = (hole) => choose({ piece: hole.likeliest[0] ?? hole.beside[0] ?? chosen.piece, hole });

function pick(sheet, x, y) {
  const under = (outlines) => Object.keys(outlines).find((id) => encloses(outlines[id], x, y));
  const id = under(sheet.outlines) ?? under(sheet.goals);
  const hole = sheet.holes.find((each) => encloses(holeOutline(each), x, y));
  const reject = sheet.rejects.find(([outline]) => encloses(outline, x, y));
  if (id) choose({ piece: puzzle.byId.get(Number(id)) });
  else if (hole) chooseHole(hole);
  else if (reject) showDialog(element("p", {}, `Left out: ${reject[1]}.`));
}

function turn(sheet) {
  notes.setTurn(sheet, (notes.turnOf(sheet) + 1) % 4);
  refresh();
  fillCheckTab();
}

function step(by) {
  const piece = chosen.piece && puzzle.pieces[chosen.piece.step + by];
  if (piece) choose({ piece });
}

function tick() {
  const { piece } = chosen;
  const laid = !notes.laid.has(piece.id);
  notes.setLaid(piece, laid);
  choose({ piece: (laid && puzzle.nextToLay(notes.laid, piece)) || piece });
}

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("tick").onclick = tick;
byId("joins").onclick = () => showJoinsOf(chosen.piece);
byId("numbers").onchange = refresh;
byId("wanted").onfocus = (event) => event.target.select();
byId("wanted").oninput = ({ target }) => {
  const piece = puzzle.byId.get(Number(target.value) - 1);
  if (piece) return choose({ piece }, { typed: true });
  byId("instruction").textContent = `${target.value.trim() && `There is no piece ${target.value}. `}Type a number from 1 to ${puzzle.pieces.length}.`;
  byId("close-up").replaceChildren();
  byId("tick").disabled = true;
};
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || byId("build").hidden || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  step(by);
});
addEventListener("hashchange", () => {
  const piece = puzzle?.byId.get(Number(location.hash.slice(1)) - 1);
  if (piece) choose({ piece });
});
