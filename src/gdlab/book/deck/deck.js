// Shows one slide at a time, and fits each to the stage.
const stage = document.querySelector("main");
const slides = [...stage.querySelectorAll(":scope > section")];
const LARGEST_TEXT = 32;
const SMALLEST_TEXT = 20;
const SWIPE = 50;
let current = 0;

function show(index) {
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides.forEach((slide, i) => slide.classList.toggle("current", i === current));
  document.getElementById("number").textContent = `${current + 1} / ${slides.length}`;
  // Takes the keys back from a slider, and lets Tab start from this slide.
  if (!document.activeElement.matches("button")) slides[current].focus({ preventScroll: true });
  history.replaceState(null, "", `#${current + 1}`);
}

function followAddress() {
  show((parseInt(location.hash.slice(1), 10) || 1) - 1);
}

function fitStage() {
  const { clientWidth, clientHeight } = document.documentElement;
  stage.style.scale = Math.min(clientWidth / stage.offsetWidth, clientHeight / stage.offsetHeight);
}

function overflows(body) {
  const tooWide = (part) => part.scrollWidth > part.clientWidth + 1;
  const parts = [body, ...body.querySelectorAll("pre, div.math mjx-container")];
  return body.scrollHeight > body.clientHeight || parts.some(tooWide);
}

function fitText(body) {
  for (let size = LARGEST_TEXT; size >= SMALLEST_TEXT; size--) {
    body.style.fontSize = `${size}px`;
    if (!overflows(body)) return;
  }
}

function fitFigure(figure) {
  const image = figure.querySelector("img");
  const live = figure.querySelector(".live-figure");
  figure.classList.toggle("tall", !image || image.naturalWidth < 1.6 * image.naturalHeight);
  if (!live) return;
  const room = live.parentElement;
  live.style.scale = Math.min(room.clientWidth / live.offsetWidth, room.clientHeight / live.offsetHeight);
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("button")) return;
  const [back, on] = [current - 1, current + 1];
  const target = {
    ArrowLeft: back, ArrowUp: back, PageUp: back, Home: 0,
    ArrowRight: on, ArrowDown: on, PageDown: on, " ": on, End: slides.length,
  }[event.key];
  if (target !== undefined) show(target);
  if (event.key.toLowerCase() === "f") document.documentElement.requestFullscreen?.();
});

// A clicker sends PageDown and PageUp, which a live figure passes on.
addEventListener("message", ({ data }) => {
  const by = { PageDown: 1, PageUp: -1 }[data?.liveFigureKey];
  if (by) show(current + by);
});

// A slider that has been used keeps the arrow keys until the pointer leaves its figure.
addEventListener("mousemove", () => {
  if (document.activeElement.matches("iframe")) slides[current].focus({ preventScroll: true });
});

let touched = null;
addEventListener("touchstart", (event) => {
  touched = event.touches.length === 1 ? event.touches[0] : null;
});
addEventListener("touchend", (event) => {
  if (!touched) return;
  const across = touched.clientX - event.changedTouches[0].clientX;
  const down = touched.clientY - event.changedTouches[0].clientY;
  if (Math.abs(across) > Math.max(SWIPE, Math.abs(down))) show(current + Math.sign(across));
});

document.getElementById("previous").addEventListener("click", () => show(current - 1));
document.getElementById("next").addEventListener("click", () => show(current + 1));
addEventListener("hashchange", followAddress);
addEventListener("resize", fitStage);
addEventListener("load", async () => {
  await window.MathJax.startup.promise;
  stage.querySelectorAll("figure").forEach(fitFigure);
  stage.querySelectorAll(".body").forEach(fitText);
  stage.classList.add("ready");
});

// MathJax's menu would fetch further files.
window.MathJax = { options: { enableMenu: false } };
fitStage();
followAddress();
