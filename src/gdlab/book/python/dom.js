// Making elements. Children that are strings stay text.

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function button(label, onClick, kind = "") {
  const made = element("button", { type: "button", class: `python-button ${kind}` }, label);
  made.addEventListener("click", onClick);
  return made;
}

/** Return a paragraph in which `quoted` words are set as code. */
export function sentence(text, kind = "") {
  const parts = text.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? element("code", {}, part) : part));
  return element("p", { class: kind }, ...parts);
}

export function saveAs(name, data) {
  const file = new Blob([`${JSON.stringify(data, null, 1)}\n`], { type: "application/octet-stream" });
  element("a", { href: URL.createObjectURL(file), download: name }).click();
}
