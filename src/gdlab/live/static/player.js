// Draws the scene that packing.py wrote. It knows nothing about any one figure.
/* global rules, tone, followFinger */

const scene = JSON.parse(document.getElementById("scene").textContent);
const { sliders, panels } = scene;
let layers = [];
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

function unpack(letters) {
  const numbers = [];
  let value = 0, bits = 0, weight = 1;
  for (const letter of letters) {
    const digit = DIGITS.indexOf(letter);
    bits += (digit % 32) * weight;
    weight *= 32;
    if (digit < 32) {
      numbers.push((value += bits % 2 ? -(bits + 1) / 2 : bits / 2));
      [bits, weight] = [0, 1];
    }
  }
  return numbers;
}

// Takes a scene's axes and layers. A page that has Python may send new ones, to replace the top layers.
function adopt(drawn) {
  const pools = { looks: drawn.looks, series: drawn.series.split(" "), texts: drawn.texts.split("\n") };
  const fresh = drawn.layers.map((layer) => ({ ...layer, ...pools, ends: unpack(layer.ends), columns: layer.columns.map(unpack) }));
  layers = [...layers.slice(0, -fresh.length), ...fresh];
  panels.forEach((panel, i) => Object.assign(panel, drawn.panels[i]));
}

// Text only ever goes in as textContent, so it cannot become markup.
function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const stopOf = (name) => sliders[name].input.valueAsNumber;
const value = (name) => sliders[name].values[stopOf(name)];

// From weights and costs to a panel's unit square, as in axis.py and scene.py.
function share({ low, high, log }, at) {
  const scale = log ? (v) => Math.log(Math.max(v, 1e-300)) : (v) => v;
  return (scale(at) - scale(low)) / (scale(high) - scale(low));
}

function place(panel, [x, y]) {
  const point = [share(panel.x, x), share(panel.y, y)];
  const excess = Math.max(1, ...point.map((v) => Math.abs(v) / scene.far));
  return point.map((v) => v / excess);
}

const pixels = (panel, [x, y]) => [x * panel.width, (1 - y) * panel.height];

// The marks and readings of a layer, at the sliders' present positions.
function frame(layer) {
  const { looks, series, texts } = layer;
  const position = (sum, name) => sum * sliders[name].values.length + stopOf(name);
  const index = layer.rule ? 0 : layer.sliders.reduce(position, 0);
  const shares = (i) => unpack(series[i]).map((v) => (v === scene.penUp ? NaN : v / scene.grain));
  const items = [];
  for (let row = layer.ends[index]; row < layer.ends[index + 1]; row++) {
    const [look, x, y, text] = layer.columns.map((column) => column[row]);
    const ys = looks[look].reading ? [] : shares(y), xs = ys.length ? shares(x) : [];
    items.push({ ...looks[look], points: xs.map((v, i) => [v, ys[i]]), text: texts[text] });
  }
  if (layer.rule) {
    const made = rules[layer.rule](layer.constants, ...layer.sliders.map(value));
    for (const item of items) {
      if (item.reading) item.text = made.readings.shift();
      if (!made.points[item.name]) continue;
      item.points = made.points[item.name].map((point) => place(panels[item.panel], point));
      item.color = made.color ?? layer.constants.color;
    }
  }
  return items;
}

function trace(points, apart) {
  let down = false;
  return points.map(([x, y]) => {
    const command = down && !apart ? "L" : "M";
    down = Number.isFinite(x + y);
    return down ? `${command}${x.toFixed(2)},${y.toFixed(2)}${apart ? "h0" : ""}` : "";
  }).join("");
}

// An ellipse is a circle seen through the matrix of its two axes.
function drawRings(group, [[x, y], [ax, ay], [bx, by]], count, paint) {
  const transform = `matrix(${[ax - x, ay - y, bx - x, by - y, x, y].map((v, i) => (i < 4 ? v / 1000 : v))})`;
  for (let ring = count; ring > 0; ring--) {
    add(group, "circle", { ...paint, transform, r: (1000 * ring) / count });
  }
}

function drawMark(group, mark) {
  const points = mark.points.map((point) => pixels(panels[mark.panel], point));
  const { name, dots } = mark, color = tone(mark.color);
  if (mark.text) {
    const [[x, y]] = points;
    const font = { "text-anchor": mark.anchor, "font-weight": mark.bold ? 700 : 400 };
    const paint = { class: "note", fill: color, "stroke-width": 1.5 * mark.width };
    add(group, "text", { x: x + mark.dx, y: y - mark.dy, "data-name": name, ...font, ...paint }, mark.text);
    return;
  }
  const paint = {
    "data-name": name,
    stroke: color,
    "stroke-width": mark.width,
    "stroke-dasharray": mark.dashed ? "5 5" : "none",
    fill: tone(mark.fill),
    "fill-opacity": mark.opacity,
  };
  if (mark.rings) drawRings(group, points, mark.rings, paint);
  else if (mark.width || !dots) add(group, "path", { ...paint, d: trace(points) });
  if (dots) {
    const spots = { "data-name": name, d: trace(points, true), "stroke-opacity": mark.opacity };
    add(group, "path", { ...spots, stroke: color, "stroke-width": dots });
    if (mark.hollow) add(group, "path", { d: spots.d, stroke: tone("#ffffff"), "stroke-width": dots - 4 });
  }
}

const readings = new Map();

function drawReading({ reading, text }) {
  if (!readings.has(reading)) {
    const pair = add(document.getElementById("readings"), "div");
    add(pair, "dt", {}, reading);
    readings.set(reading, add(pair, "dd"));
  }
  readings.get(reading).textContent = text;
}

// Redraws the layers that depend on the named sliders, or all of them.
function redraw(moved) {
  layers.forEach((layer, i) => {
    if (moved && !layer.sliders.some((name) => moved.includes(name))) return;
    for (const panel of panels) panel.groups[i].replaceChildren();
    for (const item of frame(layer)) {
      if (item.reading) drawReading(item);
      else drawMark(panels[item.panel].groups[i], item);
    }
  });
  for (const [name, slider] of Object.entries(sliders)) {
    slider.drawn = stopOf(name);
    slider.output.textContent = slider.texts[stopOf(name)];
    slider.input.setAttribute("aria-valuetext", slider.texts[stopOf(name)]);
  }
  for (const panel of panels.filter(({ handle }) => handle)) {
    const [x, y] = pixels(panel, place(panel, panel.drag.flatMap(value)));
    panel.handle.style.translate = `${panel.left + x}px ${panel.top + y}px`;
  }
  if (moved) {
    const values = Object.fromEntries(Object.keys(sliders).map((name) => [name, value(name)]));
    parent.postMessage({ liveFigureValues: values }, "*");
  }
}

function drawAxes(panel) {
  const [top, right, bottom, left] = panel.margins;
  const room = Math.max(1, panel.box.clientWidth - left - right);
  let [width, height] = [room, Math.max(1, panel.box.clientHeight - top - bottom)];
  if (panel.equal) {
    width = Math.min(width, height / panel.shape);
    height = width * panel.shape;
  }
  Object.assign(panel, { width, height, top, left: left + (room - width) / 2 });
  panel.svg.replaceChildren();
  const axes = add(panel.svg, "g", { transform: `translate(${panel.left} ${top})` });
  add(axes, "rect", { width, height, fill: tone(panel.ground) });
  let lines = panel.x.label ? `M0,0V${height}H${width}` : "";
  for (const [at, text] of panel.x.ticks) {
    lines += `M${at * width},${height}v4`;
    add(axes, "text", { class: "tick", x: at * width, y: height + 13, "text-anchor": "middle" }, text);
  }
  for (const [at, text] of panel.y.ticks) {
    lines += `M0,${(1 - at) * height}h-4`;
    add(axes, "text", { class: "tick", x: -7, y: (1 - at) * height, "text-anchor": "end" }, text);
  }
  add(axes, "path", { class: "axis", d: lines });
  add(axes, "text", { class: "name", x: width / 2, y: height + 30, "text-anchor": "middle" }, panel.x.label);
  add(axes, "text", { class: "name", x: 4 - left, y: -14 }, panel.y.label);
  const plot = add(axes, "svg", { class: "plot", width, height });
  panel.groups = layers.map(() => add(plot, "g"));
}

// Moves the panel's sliders to the stops that are nearest to the pointer.
function dragTo(panel, event) {
  const corner = panel.box.getBoundingClientRect();
  const pointer = [event.clientX - corner.left - panel.left, event.clientY - corner.top - panel.top];
  panel.drag.forEach((name, axis) => {
    const gaps = sliders[name].values.map((at) => {
      const point = pixels(panel, place(panel, Array.isArray(at) ? at : [at, at]));
      const gap = point.map((v, i) => v - pointer[i]);
      return Array.isArray(at) ? Math.hypot(...gap) : Math.abs(gap[axis]);
    });
    sliders[name].input.value = gaps.indexOf(Math.min(...gaps));
  });
  redraw(panel.drag);
}

// A mouse drags anywhere. A finger taps or drags the handle, and otherwise scrolls.
function allowDragging(panel) {
  const { box } = panel;
  panel.handle = add(box, "div", { class: "handle" });
  box.addEventListener("pointerdown", (event) => {
    if (event.button || event.pointerType === "touch") return;
    box.setPointerCapture(event.pointerId);
    dragTo(panel, event);
  });
  box.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch" && box.hasPointerCapture(event.pointerId)) dragTo(panel, event);
  });
  followFinger(panel.handle, { drag: (touch) => dragTo(panel, touch) });
  document.getElementById("hint").hidden = false;
  box.addEventListener("click", (event) => dragTo(panel, event));
}

for (const [name, slider] of Object.entries(sliders)) {
  const row = add(document.getElementById("sliders"), "div"), id = `slider-${name}`;
  add(row, "label", { for: id }, slider.label);
  // The input announces its own value, so the output need not.
  slider.output = add(row, "output", { for: id, "aria-live": "off" });
  const range = { type: "range", min: 0, max: slider.values.length - 1, value: slider.first };
  slider.input = add(row, "input", { id, autocomplete: "off", ...range });
  // A browser moves a slider to a finger at once, before it knows that the page is to scroll.
  const moveTo = (stop) => {
    slider.input.value = stop;
    redraw([name]);
  };
  const finger = followFinger(slider.input, { tap: () => moveTo(slider.asked) });
  slider.input.addEventListener("pointerdown", () => (slider.asked = slider.drawn));
  slider.input.addEventListener("input", () => {
    slider.asked = stopOf(name);
    if (finger.mayScroll) slider.input.value = slider.drawn;
    else moveTo(slider.asked);
  });
  // Some browsers let the wheel move a slider that has the focus.
  slider.input.addEventListener("wheel", () => slider.input.blur(), { passive: true });
}
document.getElementById("reset").addEventListener("click", () => {
  for (const slider of Object.values(sliders)) slider.input.value = slider.first;
  redraw(Object.keys(sliders));
});
// A presenter's clicker sends these keys, which are meant for the deck around the figure.
addEventListener("keydown", (event) => {
  if (!["PageDown", "PageUp"].includes(event.key)) return;
  if (event.target.matches("input")) event.preventDefault();
  if (!(event.altKey || event.ctrlKey || event.metaKey)) parent.postMessage({ liveFigureKey: event.key }, "*");
});
adopt(scene);
for (const panel of panels) {
  panel.box = add(document.getElementById("panels"), "div");
  const [top, right, bottom, left] = panel.margins; // stacked, it takes the height of its shape
  panel.box.style.flex = `${panel.shape * (320 - left - right)} 1 ${top + bottom}px`;
  const label = panel.x.label ? `${panel.y.label} against ${panel.x.label}` : panel.y.label;
  panel.svg = add(panel.box, "svg", { role: "img", "aria-label": label });
  if (panel.drag.length) allowDragging(panel);
}

function layOut() {
  panels.forEach(drawAxes);
  redraw();
}
layOut();
addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  const root = document.documentElement;
  if (data?.liveFigureDark === !root.matches(".dark")) root.classList.toggle("dark");
  else if (data?.liveFigureScene) adopt(data.liveFigureScene);
  else return;
  layOut();
});
// Out of sight a frame may never have been laid out, and the page's word on the theme comes too late.
addEventListener("beforeprint", () => {
  const { classList } = document.documentElement, dark = classList.contains("dark");
  const paint = (wanted) => {
    classList.toggle("dark", wanted);
    layOut();
  };
  paint(false);
  if (dark) addEventListener("afterprint", () => paint(true), { once: true });
});
new ResizeObserver(layOut).observe(document.getElementById("panels"));
