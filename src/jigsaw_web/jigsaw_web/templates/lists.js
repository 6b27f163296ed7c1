// The Check and Photos tabs: what is still open, and what went wrong.
const ROWS_AT_FIRST = 50;

function showPuzzle(next) {
  puzzle?.dispose();
  puzzle = next;
  chosen = {};
  document.title = byId("summary").textContent = puzzle.summary;
  for (const name of ["build", "check"]) document.querySelector(`[data-tab=${name}]`).disabled = !puzzle.sheets.length;
  startGuide();
  fillCheckTab();
  fillPhotosTab();
}

function goTo(action) {
  return () => {
    byId("dialog").close();
    showTab("build");
    action();
  };
}

const pieceLink = (piece) => button(numberOf(piece), goTo(() => choose({ piece })), "link");

function list(title, items, row, hint) {
  if (!items.length) return [];
  const rows = (some) => some.map((item) => element("li", { className: "row" }, row(item)));
  const body = element("ul", {}, rows(items.slice(0, ROWS_AT_FIRST)));
  const more = button(`Show all ${items.length}`, () => {
    for (const each of rows(items.slice(ROWS_AT_FIRST))) body.append(each);
    more.remove();
  });
  return [element("h2", {}, title), hint && element("p", { className: "hint" }, hint), body, items.length > ROWS_AT_FIRST && more];
}

// With a server, a pair of pieces gets two buttons, and pressing one again takes its verdict back.
function verdictButtons(pieces) {
  if (!notes.setVerdict || puzzle.fixed) return [];
  const buttons = [["confirmed", "Fits"], ["rejected", "Does not fit"]].map(([verdict, label]) =>
    Object.assign(
      button(label, () => {
        notes.setVerdict(pieces, notes.verdictOn(pieces) === verdict ? null : verdict);
        showVerdict();
      }),
      { value: verdict },
    ),
  );
  const showVerdict = () => buttons.forEach((each) => (each.ariaPressed = String(notes.verdictOn(pieces) === each.value)));
  showVerdict();
  return buttons;
}

function joinRow(join, piece = join.pieces[0]) {
  const text = `${join.pieces.map(numberOf).join(" with ")}: ${percent(join.confidence)}${join.made ? "" : ", not joined"}`;
  return [element("span", {}, text), button("Show", goTo(() => choose({ piece, join }))), verdictButtons(join.pieces)];
}

function showJoinsOf(piece) {
  const hint = !notes.setVerdict && "To confirm or reject a join, open this folder with jigsaw serve.";
  showDialog(element("div", {}, list(`Joins of piece ${numberOf(piece)}`, piece.joins, (join) => joinRow(join, piece), hint)));
}

function holeRow(hole) {
  const where = `${hole.sheet.title}, ${holeText(hole)}${hole.beside.length ? ", beside " : ""}`;
  const likeliest = hole.likeliest.length ? [". Likeliest: ", ...listed(hole.likeliest.map(pieceLink))] : "";
  return [element("span", {}, where, listed(hole.beside.map(pieceLink)), likeliest), button("Show", goTo(() => chooseHole(hole)))];
}

function fillCheckTab() {
  const holes = puzzle.sheets.flatMap((sheet) => sheet.holes);
  const loose = puzzle.pieces.filter((piece) => !piece.places.length);
  const judged = (notes.judged ?? []).map((ids) => puzzle.withIds(ids)).filter((pair) => pair.every(Boolean));
  const open = puzzle.unsure.length + holes.length + loose.length;
  byId("to-check").textContent = open || "";
  byId("check").replaceChildren(
    element(
      "div",
      {},
      !open && element("p", {}, "Nothing is in doubt."),
      list("Doubtful joins", puzzle.unsure, (join) => joinRow(join), "Try these by hand."),
      list("Holes", holes, holeRow),
      list("Loose pieces", loose, (piece) => [pieceLink(piece), element("span", {}, piece.reason)]),
      list("Your verdicts", judged, (pair) => [element("span", {}, listed(pair.map(pieceLink))), verdictButtons(pair)]),
    ),
  );
}

function fillPhotosTab() {
  const stageRow = ({ name, outcome, advice }) =>
    element("div", { className: advice ? "stage wrong" : "stage" }, element("b", {}, name), ` ${outcome}`, advice && element("p", {}, advice));
  const leftOutRow = ([name, reason]) => {
    const sheet = puzzle.sheets.find((each) => each.title === name && each.picture);
    return [element("span", {}, element("b", {}, name), `: ${reason}`), sheet && button("Show", goTo(() => paint(panes.source, sheet)))];
  };
  byId("to-mend").textContent = puzzle.stages.some((stage) => stage.advice) ? "!" : "";
  byId("diagnosis").replaceChildren(element("div", {}, puzzle.stages.map(stageRow), list("Left out", puzzle.leftOut, leftOutRow)));
}
