// The page with a server, which keeps the notes on disk and solves again as they change.
const POLL_MILLISECONDS = 500;

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("no answer from jigsaw serve");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const post = (path, body = {}) =>
  request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
const complain = (error) => showDialog(element("p", { role: "alert" }, `${error.message[0].toUpperCase()}${error.message.slice(1)}.`));

class ServerNotes {
  sent = 0;
  answered = 0;
  queue = Promise.resolve();

  // Takes the server's notes, and says whether they differ from these.
  adopt(stored) {
    const text = JSON.stringify([stored.laid, stored.turns, stored.confirmed, stored.rejected]);
    if (text === this.adopted) return false;
    this.adopted = text;
    this.laid = new Set(stored.laid);
    this.turns = new Map(Object.entries(stored.turns));
    this.verdicts = new Map(["confirmed", "rejected"].flatMap((verdict) => stored[verdict].map((ids) => [String(ids), verdict])));
    return true;
  }

  // Changes show at once. One that fails is reported, and the next poll takes it back.
  send(path, body) {
    this.sent++;
    this.adopted = null;
    const failed = (error) => complain(new Error(`that was not saved: ${error.message}`));
    this.queue = this.queue.then(() => post(path, body).catch(failed)).then(() => this.answered++);
  }

  setLaid(piece, laid) {
    this.laid[laid ? "add" : "delete"](piece.id);
    this.send("laid", { piece: piece.id, laid });
  }

  turnOf(sheet) {
    return this.turns.get(sheet.title) ?? 0;
  }

  setTurn(sheet, quarters) {
    this.turns.set(sheet.title, quarters);
    this.send("turn", { title: sheet.title, quarters });
  }

  get judged() {
    return [...this.verdicts].filter(([, verdict]) => verdict).map(([ids]) => ids.split(",").map(Number));
  }

  keyOf(pieces) {
    return String(pieces.map(({ id }) => id).sort((a, b) => a - b));
  }

  verdictOn(pieces) {
    return this.verdicts.get(this.keyOf(pieces));
  }

  setVerdict(pieces, verdict) {
    this.verdicts.set(this.keyOf(pieces), verdict);
    this.send("verdict", { first: pieces[0].id, second: pieces[1].id, fits: verdict && verdict === "confirmed" });
  }
}

notes = new ServerNotes();
let revision, sending;

function showStatus(text, done, total) {
  byId("status").hidden = !text;
  byId("status").firstChild.textContent = text;
  const bar = byId("status").lastChild;
  bar.hidden = !total;
  Object.assign(bar, { max: total || 1, value: done || 0 });
  if (total === 1) bar.removeAttribute("value");
}

async function pollPuzzle() {
  const settled = notes.answered;
  const state = await request("state");
  const changed = notes.sent === settled && notes.adopt(state.notes);
  if (state.revision !== revision) {
    const known = puzzle?.pieces.length;
    const next = new Puzzle(await request("puzzle"));
    // Someone who has added a few pieces wants to see where those go.
    if (known && next.pieces.length > known && !byId("photos").hidden) history.replaceState(null, "", `#${known + 1}`);
    if (revision === undefined) showTab(byId("machine") ? "machine" : next.pieces.length ? "build" : "photos");
    else if (next.pieces.length > known && !byId("photos").hidden) showTab("build");
    revision = state.revision;
    byId("uploads").hidden = next.fixed;
    showPuzzle(next);
  } else if (changed) {
    refresh();
    fillCheckTab();
  }
  showStatus(...(sending ?? state.progress ?? [state.problem]));
}

async function upload(use, files) {
  const problems = [];
  for (const [at, file] of files.entries()) {
    showStatus(...(sending = [`Sending ${file.name}`, at, files.length]));
    try {
      if (file.size > MAX_UPLOAD_BYTES) throw new Error(`${file.name} is over the limit of ${MAX_UPLOAD_BYTES / 1e6} MB`);
      const { piece } = await request(`${use}?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
      if (use === "identify") goTo(() => choose({ piece: puzzle.byId.get(piece) }))();
    } catch (error) {
      problems.push(error.message);
    }
  }
  sending = null;
  if (problems.length) showDialog(...problems.map((problem) => element("p", { role: "alert" }, `${problem}.`)));
}

for (const input of document.querySelectorAll("[data-upload]")) {
  input.onchange = () => {
    upload(input.dataset.upload, [...input.files]);
    input.value = "";
  };
}

async function keepPolling(poll) {
  for (;;) {
    await poll().catch((error) => showStatus(`Out of touch: ${error.message}`));
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

keepPolling(pollPuzzle);
