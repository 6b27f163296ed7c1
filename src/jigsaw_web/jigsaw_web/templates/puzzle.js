// The document from `jigsaw_web.document`, with its references followed.
const numberOf = (piece) => String(piece.id + 1);

class Puzzle {
  constructor(described) {
    Object.assign(this, described);
    // A short address, so that the browser decodes a picture once however often it is drawn.
    for (const picture of this.pictures) {
      const text = atob(picture.url.slice(picture.url.indexOf(",") + 1));
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      picture.url = URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" }));
    }
    this.byId = new Map(this.pieces.map((piece, step) => [piece.id, Object.assign(piece, { step, joins: [], places: [] })]));
    for (const piece of this.pieces) piece.beside = this.withIds(piece.beside);
    this.sheets.forEach((sheet, index) => this.linkSheet(sheet, index));
    this.doubtful = this.doubtful.map((join) => this.linkJoin(join, false));
    this.groups.forEach((group, index) => {
      group.sheet = this.sheets[index];
      group.sheet.group = group;
      group.joins = group.joins.map((join) => this.linkJoin(join, true));
      group.sheet.holes = group.holes;
    });
    for (const sheet of this.sheets) {
      for (const hole of sheet.holes) {
        Object.assign(hole, { sheet, beside: this.withIds(hole.beside ?? []), likeliest: this.withIds(hole.likeliest) });
      }
    }
    for (const piece of this.pieces) piece.group = this.groups[piece.group];
  }

  withIds(ids) {
    return ids.map((id) => this.byId.get(id));
  }

  linkSheet(sheet, index) {
    Object.assign(sheet, { index, picture: this.pictures[sheet.picture] });
    const isDrawn = sheet.kind === "group" || sheet.kind === "loose";
    for (const piece of this.withIds(Object.keys(sheet.outlines).map(Number))) {
      if (isDrawn) piece.board = sheet;
      else if (!piece.source || sheet.picture) piece.source = sheet;
      if (sheet.kind === "group") piece.places.push(sheet);
    }
    // A place in the part that is really built is the most use, and one on the box the least.
    for (const piece of this.withIds(Object.keys(sheet.goals).map(Number))) {
      piece.places[sheet.kind === "box" ? "push" : "unshift"](sheet);
    }
  }

  linkJoin([first, second, firstSide, secondSide, confidence], made) {
    const join = { pieces: this.withIds([first, second]), sides: [firstSide, secondSide], confidence, made };
    for (const piece of join.pieces) piece.joins.push(join);
    return join;
  }

  // The joins that a person should try: those left unmade, and those made on a guess.
  get unsure() {
    return [...this.doubtful, ...this.groups.flatMap((group) => group.joins.filter((join) => join.confidence < this.sure))];
  }

  isForRobot(piece) {
    return Boolean(piece.group?.byRobot);
  }

  // Returns the next piece that has a place, and if any does, one that touches a piece already laid.
  nextToLay(laid, after) {
    const ahead = after ? [...this.pieces.slice(after.step), ...this.pieces.slice(0, after.step)] : this.pieces;
    const waiting = ahead.filter((piece) => piece.places.length && !laid.has(piece.id));
    const touching = waiting.filter((piece) => piece.places[0].kind === "photo" || piece.beside.some((other) => laid.has(other.id)));
    return touching.find((piece) => piece.places[0] === after?.places[0]) ?? touching[0] ?? waiting[0];
  }

  dispose() {
    for (const picture of this.pictures) URL.revokeObjectURL(picture.url);
  }
}
