// The Machine tab, and the stop button.
const TASKS = { home: "Homing", jog: "Moving", park: "Parking", vacuum: "Switching the vacuum", check: "Checking", calibrate: "Calibrating", job: "Starting" };
let machine; // the latest state
let frameShown;
let looking = false;

const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}${/[.)]$/.test(text) ? "" : "."}`;
const command = (name, body) => post(`machine/${name}`, { stops: machine.stops, ...body }).then(pollMachine, complain);
const job = (resume, dryRun) => command("job", { resume, dryRun, pieces: resume ? 0 : Math.floor(Number(byId("box-count").value)) || 0 });

const COMMANDS = {
  grip: () => command("vacuum", { on: true }),
  "let-go": () => command("vacuum", { on: false }),
  plan: () => job(false, true),
  build: () => job(false, false),
  "go-on": () => job(true, false),
  look,
};

async function look() {
  looking = true;
  await post("machine/look").catch((error) => {
    byId("live").checked = false;
    complain(error);
  });
  looking = false;
}

function activity({ task, status, stopped, simulated }) {
  const label = simulated ? "Simulated. " : "";
  if (stopped) return `${label}Stopped: ${stopped}. ${task === "job" ? "Once the machine is clear, Resume homes it and goes on." : "Home it to go on."}`;
  if (!status) return `${label}${TASKS[task] ?? "Idle"}.`;
  const left = status.seconds_left == null ? "" : `, about ${Math.max(1, Math.round(status.seconds_left / 60))} min left`;
  return label + sentence(`${status.phase}${status.total > 1 ? `: ${status.done} of ${status.total}${left}` : ""}`);
}

function showMachine() {
  const { task, status, stopped, position, table } = machine;
  const waits = task === "job" && ["paused", "stopped"].includes(status?.phase);
  const asks = waits && ("spots" in table || "keepClear" in table);
  byId("doing").textContent = activity(machine);
  byId("activity").classList.toggle("wrong", Boolean(stopped || machine.failed || waits));
  byId("job-progress").hidden = !status;
  Object.assign(byId("job-progress"), { max: status?.total || 1, value: status?.done ?? 0 });
  byId("request").hidden = !asks;
  byId("request").textContent = asks ? sentence(machine.log.at(-1)) : "";
  byId("needs-you").textContent = waits || stopped ? "!" : "";
  byId("job-buttons").hidden = task !== "job";
  byId("result").textContent = machine.result === stopped ? "" : sentence(machine.result);
  byId("job-report").hidden = !machine.hasReport;
  byId("log").replaceChildren(...machine.log.map((line) => element("li", {}, sentence(line))).reverse());
  byId("calibrated").textContent = machine.uncalibrated ? "(not yet)" : "(done)";
  byId("calibrated").title = machine.uncalibrated;
  byId("checks").replaceChildren(
    ...machine.checks.map(({ name, verdict, detail }) => element("li", { className: verdict }, element("b", {}, `${verdict} ${name}`), ` ${detail}`)),
  );
  byId("position").textContent = position ? ["x", "y", "z"].map((axis, at) => `${axis} ${position[at].toFixed(2)}`).join(", ") : "Home the machine to jog it.";

  const canJob = !task && !machine.uncalibrated;
  const allowed = { resume: waits, pause: !machine.paused && !stopped, skip: !stopped, cancel: true, plan: canJob, build: canJob, "go-on": canJob, park: !task && position };
  for (const each of document.querySelectorAll("[data-command]")) {
    each.disabled = !(each.dataset.command in allowed ? allowed[each.dataset.command] : !task);
  }
  document.querySelector("[data-command=go-on]").hidden = !machine.unfinished;
  for (const each of document.querySelectorAll("[data-jog]")) each.disabled = Boolean(task) || !position;
}

async function pollMachine() {
  const before = machine;
  machine = await request("machine/state");
  showMachine();
  if (machine.frames && machine.frames !== frameShown && byId("frame").complete) {
    frameShown = machine.frames;
    byId("frame").src = `machine/frame?${machine.frames}`;
    byId("view").hidden = false;
  }
  const moved = machine.frames && before && String(before.position) !== String(machine.position) && machine.position;
  if (!machine.task && !looking && !byId("machine").hidden && (moved || byId("live").checked)) look();
  await showTable(machine.table, machine.position);
}

// On the press and not the release, and with no wait for anything else.
function stopMachine() {
  post("machine/stop").then(pollMachine, (error) => complain(new Error(`the stop did not arrive, so use the machine's own: ${error.message}`)));
}

byId("stop").onpointerdown = byId("stop").onclick = stopMachine;
addEventListener("keydown", (event) => event.key === "Escape" && stopMachine());
for (const each of document.querySelectorAll("[data-command]")) {
  each.disabled = true;
  each.onclick = COMMANDS[each.dataset.command] ?? (() => command(each.dataset.command));
}
for (const each of document.querySelectorAll("[data-jog]")) {
  const [axis, way] = each.dataset.jog.split(" ");
  each.disabled = true;
  each.onclick = () => command("jog", { axis, mm: way * byId("jog-step").value });
}
keepPolling(pollMachine);
