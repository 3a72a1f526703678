// Repairs to the controls that the theme and its extensions put on a page.

// sphinx-togglebutton mistakes a click on anything inside a title for one on the last box clicked.
function foldByWholeTitle(title) {
  const button = title.querySelector(".toggle-button");
  // A solution's title links to its exercise, which is just above it.
  for (const link of title.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  button.setAttribute("aria-label", title.textContent.trim());
  const redirect = (event) => {
    if (event.target === button) return;
    event.stopImmediatePropagation();
    button.click();
  };
  title.addEventListener("click", redirect, { capture: true });
}

// A line may break after a formula, and would then begin with its comma.
function keepPunctuation(formula) {
  const next = formula.nextSibling;
  const punctuation = next instanceof Text && next.data.match(/^[,.;:?)]+/);
  if (!punctuation) return;
  next.splitText(punctuation[0].length);
  const pair = Object.assign(document.createElement("span"), { className: "unbroken" });
  formula.replaceWith(pair);
  pair.append(formula, next);
}

// On the window, so as to follow the extensions' own listeners on the document.
window.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".admonition.toggle > .admonition-title").forEach(foldByWholeTitle);
  document.querySelectorAll("article span.math").forEach(keepPunctuation);
  // A search result may be a folded aside.
  document.getElementById(location.hash.slice(1))?.querySelector(":scope.toggle-hidden .toggle-button")?.click();
  // Otherwise a phone shows a notebook as JSON.
  for (const link of document.querySelectorAll(".dropdown-download-buttons a")) link.download = "";
});

// On a phone the contents are a drawer, which would stay over the section that was chosen.
window.addEventListener("click", ({ target }) => target.closest("a[href^='#']")?.closest("dialog")?.close());

// Turning a phone reflows the page, and the browser loses the reader's place.
{
  let width = innerWidth;
  let place;
  const blocks = "article :is(p, li, h1, h2, h3, figure, pre, table, div.math)";
  const remember = () => {
    if (innerWidth !== width) return;
    const eye = innerHeight / 4;
    const isBelow = (block) => block.getBoundingClientRect().bottom > eye && block.checkVisibility?.() !== false;
    const first = scrollY > 0 && [...document.querySelectorAll(blocks)].find(isBelow);
    const box = first && first.getBoundingClientRect();
    place = first && { first, share: (eye - box.top) / (box.height || 1) };
  };
  let pause;
  window.addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(remember, 100);
  });
  window.addEventListener("resize", () => {
    if (innerWidth === width) return;
    width = innerWidth;
    if (!place) return;
    const { top, height } = place.first.getBoundingClientRect();
    scrollBy({ top: top + Math.max(place.share, 0) * height - innerHeight / 4, behavior: "instant" });
  });
}

// Paper is white. A live figure keeps its width, since it could not redraw in time.
let screenTheme;
window.addEventListener("beforeprint", () => {
  for (const figure of document.querySelectorAll(".live-figure")) {
    figure.style.setProperty("--screen-width", figure.offsetWidth);
  }
  screenTheme ??= document.documentElement.dataset.theme;
  document.documentElement.dataset.theme = "light";
});
window.addEventListener("afterprint", () => {
  document.documentElement.dataset.theme = screenTheme ?? document.documentElement.dataset.theme;
  screenTheme = undefined;
});

window.addEventListener("load", () => {
  // These name themselves with their visible words, which an aria-label would override.
  for (const control of document.querySelectorAll("details.hide > summary, .search-button-field")) {
    control.removeAttribute("aria-label");
  }
});
