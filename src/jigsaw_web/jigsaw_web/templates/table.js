// The table as a job runs, from `jigsaw_web.table`.
const STATE_COLOURS = { seated: "#35d07f", lost: "#ff4545", "set aside": "#ffb020" };
let tableLayout, tablePicture, tableDrawn;

async function showTable(changes, position) {
  if (changes.revision !== tableLayout?.revision) {
    const layout = await request("machine/table");
    const picture = layout.picture && Object.assign(new Image(), { src: layout.picture });
    await picture?.decode();
    [tableLayout, tablePicture] = [{ ...layout, revision: changes.revision }, picture];
  }
  const key = JSON.stringify([changes, position]);
  if (key !== tableDrawn) drawTable(changes, position);
  tableDrawn = key;
}

function drawTable({ moved, spots, keepClear }, position) {
  const { areas, outlines, targets, pixels } = tableLayout;
  const canvas = byId("table");
  const [left, bottom, right, top] = boundsOf([...areas.staging, ...areas.assembly, ...(position ?? []).slice(0, 2)]);
  const margin = 24;
  const scale = 1200 / Math.max(right - left, top - bottom);
  Object.assign(canvas, { width: (right - left) * scale + 2 * margin, height: (top - bottom) * scale + 2 * margin });
  const pen = canvas.getContext("2d");
  const toCanvas = new DOMMatrix([scale, 0, 0, -scale, margin - left * scale, margin + top * scale]);
  const posed = ([x, y, angle]) => toCanvas.translate(x, y).rotate((angle * 180) / Math.PI);
  const trace = (outline, matrix = toCanvas) => new Path2D(pathData(transformed(outline, matrix)));
  const stroke = (shape, strokeStyle, lineWidth) => Object.assign(pen, { strokeStyle, lineWidth }).stroke(shape);

  for (const name of String(areas.staging) === String(areas.assembly) ? ["staging"] : ["staging", "assembly"]) {
    Object.assign(pen, { fillStyle: "#2a2e34" }).fill(trace(rectangle(areas[name])));
    stroke(trace(rectangle(areas[name])), "#59616c", 2);
    Object.assign(pen, { fillStyle: "#aab1bb", font: "28px sans-serif" });
    pen.fillText(name, ...transformed(areas[name].slice(0, 2), toCanvas.translate(10 / scale, 12 / scale)));
  }
  for (const [id, target] of Object.entries(targets)) stroke(trace(outlines[id], posed(target)), "#fff5", 1);
  outlines.forEach((outline, id) => {
    const [state, ...pose] = moved[id] ?? ["loose", 0, 0, 0];
    if (state === "held" && targets[id]) stroke(trace(outline, posed(targets[id])), "#ff3dbb", 4);
    if (state === "held" || state === "off table") return;
    const shape = trace(outline, posed(pose));
    pen.save();
    pen.clip(shape);
    pen.setTransform(posed(pose).multiply(new DOMMatrix(pixels)));
    pen.drawImage(tablePicture, 0, 0);
    pen.restore();
    if (STATE_COLOURS[state]) stroke(shape, STATE_COLOURS[state], state === "seated" ? 1 : 3);
  });
  for (const spot of spots ?? []) stroke(trace(circle(spot, Math.max(20, 14 / scale))), "#ffb020", 5);
  if (keepClear) stroke(trace(rectangle(keepClear)), "#ffb020", 5);
  if (position) stroke(trace(circle(position, 9 / scale)), "#ff3dbb", 4);
}
