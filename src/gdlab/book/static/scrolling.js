// Whatever is too wide scrolls by itself, shows that it does, and can be reached by keyboard.
{
  const SCROLLERS = `article :is(div.math mjx-container, span.math.too-wide, .cell_output .output,
    .highlight, pre, .pst-scrollable-table-container)`;

  const hiddenSides = (box) => ({
    left: box.scrollLeft > 1,
    right: box.clientWidth > 0 && box.scrollLeft + box.clientWidth < box.scrollWidth - 1,
  });

  const mark = (box, { left, right }) => {
    box.classList.toggle("more-left", left);
    box.classList.toggle("more-right", right);
    if (left || right) box.tabIndex = 0;
  };

  // All are measured before any is changed, or the page would be laid out for each.
  const markAll = () => {
    // An inline formula is one unbreakable piece, so a long one needs a box of its own.
    const formulas = [...document.querySelectorAll("article span.math")];
    const tooWide = formulas.map((span) => {
      const room = span.closest("p, li, td, th, dd, figcaption, div").clientWidth;
      return span.querySelector("mjx-container")?.getBoundingClientRect().width > room;
    });
    formulas.forEach((span, i) => span.classList.toggle("too-wide", tooWide[i]));
    const boxes = [...document.querySelectorAll(SCROLLERS)];
    boxes.map(hiddenSides).forEach((sides, i) => mark(boxes[i], sides));
  };

  window.addEventListener("load", async () => {
    const article = document.querySelector("article");
    if (!article) return;
    await window.MathJax?.startup?.promise;
    // The style sheet lets an equation shrink, but only by a part of this.
    for (const svg of article.querySelectorAll("div.math mjx-container > svg")) {
      svg.style.setProperty("--full-width", svg.getAttribute("width"));
    }
    markAll();
    // The article changes size when the window does, and when a solution unfolds.
    new ResizeObserver(() => requestAnimationFrame(markAll)).observe(article);
    const follow = ({ target }) => target.matches(SCROLLERS) && mark(target, hiddenSides(target));
    article.addEventListener("scroll", follow, { capture: true, passive: true });
  });
}
