// The page with no server. The browser keeps the person's progress.
class BrowserNotes {
  constructor(puzzle, atFirst) {
    // Pieces are known by where they lie, so that a later report of the same photos finds its progress.
    this.keyOf = (piece) => `${piece.photo.split("/").pop()} ${piece.source.outlines[piece.id].slice(0, 2)}`;
    this.name = `jigsaw ${puzzle.pieces.length && this.keyOf(puzzle.byId.get(0))}`;
    this.puzzle = puzzle;
    let kept;
    try {
      kept = JSON.parse(localStorage.getItem(this.name));
    } catch {
      // The browser forbids storage, and `save` will say so.
    }
    this.turns = kept?.turns ?? atFirst?.turns ?? {};
    const keys = new Set(kept?.laid);
    this.laid = new Set(kept ? puzzle.pieces.filter((piece) => keys.has(this.keyOf(piece))).map(({ id }) => id) : atFirst?.laid);
  }

  setLaid(piece, laid) {
    this.laid[laid ? "add" : "delete"](piece.id);
    this.save();
  }

  turnOf(sheet) {
    return Number(this.turns[sheet.title]) || 0;
  }

  setTurn(sheet, quarterTurns) {
    this.turns[sheet.title] = quarterTurns;
    this.save();
  }

  save() {
    const laid = this.puzzle.withIds([...this.laid]).map(this.keyOf);
    try {
      localStorage.setItem(this.name, JSON.stringify({ laid, turns: this.turns }));
    } catch {
      if (!this.warned) showDialog("This browser keeps nothing for this page, so progress is lost when it closes.");
      this.warned = true;
    }
  }
}

{
  const first = new Puzzle(JSON.parse(byId("document").textContent));
  notes = new BrowserNotes(first, first.notes);
  showTab(first.pieces.length ? "build" : "photos");
  showPuzzle(first);
}
