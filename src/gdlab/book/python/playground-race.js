// Holds a race in Python, shows it, and repeats it whenever the figure's sliders move.
import { button, element } from "./dom.js";
import { createForm } from "./playground-form.js";
import { reporter, showFigure } from "./playground-parts.js";
import { call } from "./python.js";

const secondsFor = (steps) => 30 + Math.round(steps / 10);
const COLUMNS = ["racer", "rate", "final cost", "where it ended"];

function table(rows) {
  const head = element("tr", {}, ...COLUMNS.map((text) => element("th", { scope: "col" }, text)));
  const body = rows.map(({ name, color, rate, cost, end }) => {
    const swatch = element("span", { class: "playground-swatch" });
    swatch.dataset.color = swatch.style.color = color;
    const cells = [rate, cost, end].map((text) => element("td", {}, text));
    return element("tr", {}, element("th", { scope: "row" }, swatch, name), ...cells);
  });
  return element("table", { "aria-label": "Results" }, element("thead", {}, head), element("tbody", {}, ...body));
}

export function mountRace(place, examples) {
  const form = createForm(examples, race);
  // Whatever a drag can change goes below the figure, which must not move under the pointer.
  const report = reporter(), remarks = reporter();
  const figure = element("div"), results = element("div", { class: "playground-results" });
  const stop = button("Stop", () => {
    next = null;
    work?.abort();
  });
  const bar = element("div", { class: "python-bar" }, button("Race", race, "primary"), stop);
  const tuned = new Map(); // the rivals' rates, which outlast edits to the reader's optimiser
  let shown = null; // the race in the figure
  let work = null; // aborts the call in progress
  let next = null; // the latest request, while Python is busy
  stop.hidden = true;
  place.append(form.root, bar, ...report.parts, figure, results, ...remarks.parts);

  // One call at a time: a drag asks for far more races than Python can hold.
  async function request(...asked) {
    next = asked;
    if (work) return;
    stop.hidden = false;
    while (next) {
      const [steps, told, task] = next;
      [next, work] = [null, new AbortController()];
      try {
        await task({ seconds: secondsFor(steps), signal: work.signal });
        place.classList.remove("stale");
      } catch (error) {
        told.fail(error);
        place.classList.add("stale");
      }
    }
    work = null;
    if (document.activeElement === stop) bar.firstChild.focus();
    stop.hidden = true;
  }

  function conclude(rows, notes, output) {
    results.replaceChildren(table(rows));
    const early = rows.filter((row) => row.early).map(({ name, end }) => `${name}: ${end}.`);
    const printed = [output, ...rows.map((row) => row.traceback)].filter(Boolean).join("\n");
    remarks.say([...early, ...notes].join("\n"), printed);
  }

  function race() {
    let entries;
    try {
      entries = form.entries();
    } catch (error) {
      return report.fail(error);
    }
    const key = (name) => JSON.stringify([name, entries.cost, entries.start, entries.steps]);
    const untuned = Object.keys(entries.rivals).filter((name) => entries.rivals[name] === null);
    for (const name of untuned) entries.rivals[name] = tuned.get(key(name)) ?? null;
    shown = null;
    report.say("Waiting for Python…");
    request(entries.steps, report, async (options) => {
      remarks.say("");
      const asking = () => call("gdlab.browser.playground:first_race", entries, options);
      const { value, output } = await report.during("Drawing the map, and racing…", asking);
      for (const name of untuned) tuned.set(key(name), value.setting.rates[name]);
      shown = { cost: entries.cost, optimiser: entries.optimiser, setting: value.setting };
      document.querySelector(".playground-still")?.setAttribute("hidden", "");
      showFigure(figure, value.html);
      report.say("The race is run.");
      conclude(value.rows, value.notes, output);
    });
  }

  addEventListener("message", ({ source, data }) => {
    const frame = figure.querySelector("iframe");
    if (!shown || source !== frame.contentWindow || !data?.liveFigureValues) return;
    const { x, y, alpha } = data.liveFigureValues, entries = { ...shown, start: [x, y] };
    if (alpha) entries.setting.rates.yours = alpha;
    if (form.cost() === shown.cost) form.setStart([x, y]);
    request(entries.setting.steps, remarks, async (options) => {
      const { value, output } = await call("gdlab.browser.playground:rerun", entries, options);
      frame.contentWindow?.postMessage({ liveFigureScene: value.scene }, "*");
      conclude(value.rows, [], output);
    });
  });

  return {
    hold(entries) {
      form.fill(entries);
      bar.firstChild.focus({ preventScroll: true });
      bar.scrollIntoView({ block: "start" });
      race();
    },
  };
}
