// A sheet that can be dragged, pinched, zoomed and turned, with marks over it.
const TAP_SLACK = 8; // pixels
const LEAST_BREADTH = 44; // pixels across a piece, for it to be recognised or to carry a number

class Viewer {
  constructor(pane, { onPick, onTurn }) {
    this.svg = pane.querySelector("svg");
    this.pictureLayer = svgElement("g", {});
    this.markLayer = svgElement("g", {});
    this.labelLayer = svgElement("g", {});
    this.scene = svgElement("g", { class: "scene" }, this.pictureLayer, this.markLayer);
    this.svg.append(this.scene, this.labelLayer);
    this.labels = [];
    this.onPick = onPick;
    this.pointers = new Map();
    pane.querySelector(".turn").onclick = onTurn;
    pane.querySelector(".in").onclick = () => this.zoom(1.6);
    pane.querySelector(".out").onclick = () => this.zoom(1 / 1.6);
    pane.querySelector(".fit").onclick = () => this.fit();
    this.svg.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), this.pointOf(event));
    };
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onpointermove = (event) => this.drag(event);
    this.svg.onpointerup = this.svg.onpointercancel = (event) => this.release(event);
    new ResizeObserver(() => this.draw()).observe(this.svg);
  }

  show(sheet, quarterTurns) {
    if (sheet === this.sheet && quarterTurns === this.quarterTurns) return;
    if (sheet !== this.sheet) {
      this.pictureLayer.replaceChildren(...(sheet.picture ? [cutOut(sheet.picture, rectangle(sheet.frame))] : []));
    }
    Object.assign(this, { sheet, quarterTurns });
    this.fit();
  }

  // `labels` are pairs of an outline and its text.
  mark(nodes, labels = []) {
    this.markLayer.replaceChildren(...nodes);
    this.labels = labels.map(([outline, text]) => [centreOf(outline), breadthOf(boundsOf(outline)), text]);
    this.draw();
  }

  fit() {
    this.centre = centreOf(this.sheet.frame);
    this.magnification = 1;
    this.draw();
  }

  get size() {
    return [this.svg.clientWidth || 1, this.svg.clientHeight || 1];
  }

  get scale() {
    const [left, top, right, bottom] = this.sheet.frame;
    const [width, height] = this.quarterTurns % 2 ? this.size.reverse() : this.size;
    return this.magnification * Math.min(width / (right - left), height / (bottom - top));
  }

  get matrix() {
    const [[width, height], [x, y]] = [this.size, this.centre];
    return new DOMMatrix().translate(width / 2, height / 2).rotate(90 * this.quarterTurns).scale(this.scale).translate(-x, -y);
  }

  // Zooms and pans no more than it takes to make an outline plain to see.
  reveal(outline) {
    const growth = LEAST_BREADTH / (breadthOf(boundsOf(outline)) * this.scale);
    if (growth > 1) this.magnification *= growth;
    const [left, top, right, bottom] = boundsOf(transformed(outline, this.matrix));
    const [width, height] = this.size;
    const margin = this.magnification > 1 ? LEAST_BREADTH / 2 : -1;
    if (right - left > width || bottom - top > height) return this.fit();
    if (left < margin || top < margin || right > width - margin || bottom > height - margin) {
      this.centre = centreOf(outline);
    }
    this.draw();
  }

  zoom(factor, about = this.size.map((length) => length / 2)) {
    const held = transformed(about, this.matrix.inverse());
    this.magnification = Math.min(Math.max(this.magnification * factor, 1), 200);
    this.hold(held, about);
  }

  // Pans so that a point of the sheet is at a point of the screen.
  hold(held, at) {
    const now = transformed(at, this.matrix.inverse());
    this.centre = this.centre.map((value, axis) => value + held[axis] - now[axis]);
    this.draw();
  }

  draw() {
    if (!this.sheet || !this.svg.clientWidth) return;
    const { frame } = this.sheet;
    const { scale, size } = this;
    const reach = (this.quarterTurns % 2 ? this.size.reverse() : size).map((length) => length / scale / 2);
    this.centre = this.centre.map((value, axis) => {
      const [low, high] = [frame[axis] + reach[axis], frame[axis + 2] - reach[axis]];
      return low < high ? Math.min(Math.max(value, low), high) : (low + high) / 2;
    });
    const { matrix } = this;
    this.scene.setAttribute("transform", matrix);
    const labels = this.labels.flatMap(([centre, breadth, text]) => {
      const [x, y] = transformed(centre, matrix);
      const shown = breadth * scale > 0.7 * LEAST_BREADTH && x > 0 && y > 0 && x < size[0] && y < size[1];
      return shown ? [svgElement("text", { x, y }, text)] : [];
    });
    this.labelLayer.replaceChildren(...labels);
  }

  pointOf(event) {
    const { left, top } = this.svg.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  press(event) {
    this.svg.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.pointOf(event));
    this.travel = this.pointers.size > 1 ? Infinity : 0;
  }

  drag(event) {
    if (!this.pointers.has(event.pointerId)) return;
    const fingers = () => [...this.pointers.values()].flat();
    const spread = ([x0, y0, x1, y1]) => (x1 === undefined ? 1 : Math.hypot(x1 - x0, y1 - y0) || 1);
    const before = fingers();
    this.pointers.set(event.pointerId, this.pointOf(event));
    const [from, to] = [centreOf(before), centreOf(fingers())];
    this.travel += Math.hypot(to[0] - from[0], to[1] - from[1]);
    this.hold(transformed(from, this.matrix.inverse()), to);
    this.zoom(spread(fingers()) / spread(before), to);
  }

  release(event) {
    if (this.pointers.delete(event.pointerId) && event.type === "pointerup" && this.travel < TAP_SLACK) {
      this.onPick(this.sheet, ...transformed(this.pointOf(event), this.matrix.inverse()));
    }
  }
}
