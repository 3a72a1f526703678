// The entries of a race. Each is saved as it is typed.
import { element } from "./dom.js";
import { createEditor } from "./editor.js";
import { drafts, field, labelled } from "./playground-parts.js";
import { start as startPython } from "./python.js";

const OWN = "My own";
const MOST_STEPS = 1000;

function numberIn(input, name, holds = () => true, wanted = "a number") {
  const text = input.value.trim().replaceAll("−", "-"), value = Number(text);
  if (text && Number.isFinite(value) && holds(value)) return value;
  input.focus();
  const comma = text.includes(",") ? " Write decimals with a point." : "";
  throw new RangeError(`${name} must be ${wanted}, not “${input.value}”.${comma}`);
}

export function createForm(examples, onSubmit) {
  const saved = drafts();
  const root = element("div", { class: "playground-form" });

  // Choosing an example and editing it lose nothing: the reader's drafts stay in the list.
  function code(name, title, choices, onChoice) {
    const list = element("select");
    root.append(labelled(title, list));
    const own = () => saved.load(`own ${name}`) ?? "";
    const earlier = () => JSON.parse(saved.load(`earlier ${name}`) ?? "[]");
    const listed = () => ({
      ...choices,
      [OWN]: own(),
      ...Object.fromEntries(earlier().map((text, i) => [`Earlier draft ${i + 1}`, text])),
    });
    let shown = null;
    const keep = (text) => {
      const all = listed(), names = Object.keys(all);
      list.replaceChildren(...names.map((key) => new Option(key)));
      list.value = names.find((key) => all[key] === text) ?? OWN;
      saved.save(name, (shown = text));
    };
    const editor = createEditor(root, {
      label: `${title}, as Python`,
      onTouch: startPython,
      onSubmit,
      onChange(text) {
        const worthKeeping = (draft) => draft.trim() && draft !== shown && !Object.values(choices).includes(draft);
        saved.save(`earlier ${name}`, JSON.stringify([...new Set([...earlier(), own()])].filter(worthKeeping)));
        saved.save(`own ${name}`, text);
        keep(text);
      },
    });
    const set = (text) => keep((editor.value = text));
    list.addEventListener("change", () => {
      const choice = list.value;
      set(listed()[choice] ?? own()); // another tab may have changed the list
      list.value = choice;
      onChoice?.(choice);
    });
    return { editor, set };
  }

  const texts = Object.fromEntries(Object.entries(examples.costs).map(([name, { text }]) => [name, text]));
  const cost = code("cost", "The cost", texts, (name) => name in texts && setStart(examples.costs[name].start));
  const optimiser = code("optimiser", "Your optimiser", examples.optimisers);

  const inputs = { x: field(), y: field(), steps: field({ inputmode: "numeric" }) };
  const rivals = element("fieldset", {}, element("legend", {}, "Rivals, and their learning rates"));
  for (const [name, hasRate] of Object.entries(examples.rivals)) {
    inputs[name] = element("input", { type: "checkbox" });
    if (hasRate) inputs[`${name} rate`] = field({ placeholder: "tuned", "aria-label": `Learning rate of ${name}` });
    rivals.append(element("div", {}, element("label", {}, inputs[name], name), inputs[`${name} rate`] ?? ""));
  }
  const numbers = [labelled("Start, across", inputs.x), labelled("Start, up", inputs.y), labelled("Steps", inputs.steps)];
  root.append(element("div", { class: "playground-fields" }, ...numbers), rivals, saved.warning);

  const read = (input) => (input.type === "checkbox" ? String(input.checked) : input.value);
  function set(name, text) {
    if (inputs[name].type === "checkbox") inputs[name].checked = text === "true";
    else inputs[name].value = text;
    saved.save(name, text);
  }
  for (const [name, input] of Object.entries(inputs)) {
    input.addEventListener("input", () => saved.save(name, read(input)));
    input.addEventListener("keydown", (event) => event.key === "Enter" && onSubmit());
  }

  function setStart([x, y]) {
    set("x", String(x));
    set("y", String(y));
  }

  /** Fill in every entry, from `drafted` if it has that entry. */
  function fill(entries, drafted = () => null) {
    cost.set(drafted("cost") ?? entries.cost);
    optimiser.set(drafted("optimiser") ?? entries.optimiser);
    const given = { x: entries.start[0], y: entries.start[1], steps: entries.steps };
    for (const name of Object.keys(examples.rivals)) {
      given[name] = name in entries.rivals;
      given[`${name} rate`] = entries.rivals[name] ?? "";
    }
    for (const name of Object.keys(inputs)) set(name, drafted(name) ?? String(given[name]));
  }

  /** Return the entries, or throw a RangeError that names the one at fault. */
  function entries() {
    const rate = (name, input = inputs[`${name} rate`]) =>
      input?.value.trim() ? numberIn(input, `The learning rate of ${name}`, (r) => r > 0, "a number above 0, or empty") : null;
    const counts = (n) => Number.isInteger(n) && n >= 1 && n <= MOST_STEPS;
    const ticked = Object.keys(examples.rivals).filter((name) => inputs[name].checked);
    return {
      cost: cost.editor.value,
      optimiser: optimiser.editor.value,
      start: [numberIn(inputs.x, "The start"), numberIn(inputs.y, "The start")],
      steps: numberIn(inputs.steps, "Steps", counts, `a whole number from 1 to ${MOST_STEPS}`),
      rivals: Object.fromEntries(ticked.map((name) => [name, rate(name)])),
    };
  }

  fill(examples.opening, saved.load);
  return { root, fill, entries, setStart, cost: () => cost.editor.value };
}
