// A figure opens over the page, large enough for its labels, and is panned by scrolling.
{
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const enlarge = (figure, click) => {
    const image = make("img", { src: figure.src, alt: figure.alt, width: figure.naturalWidth, height: figure.naturalHeight });
    const pane = make("div", { className: "pane", tabIndex: 0, role: "group", ariaLabel: "Figure" });
    const close = make("button", { type: "button", textContent: "✕ Close" });
    const advice = make("span", { textContent: "Swipe or scroll to see the rest" });
    const bar = make("div", { className: "bar" });
    const dialog = make("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
    image.style.setProperty("--full-width", `${figure.naturalWidth}px`);
    pane.append(image);
    bar.append(advice, close);
    dialog.append(pane, bar);
    dialog.addEventListener("click", () => dialog.close());
    // It fills a phone's screen like a new page, so Back should close it.
    const { top } = figure.getBoundingClientRect();
    const width = innerWidth;
    const back = () => {
      dialog.close();
      // The browser would go to the section that the address names.
      requestAnimationFrame(() => {
        if (innerWidth !== width) figure.scrollIntoView({ block: "center", behavior: "instant" });
        else scrollBy({ top: figure.getBoundingClientRect().top - top, behavior: "instant" });
      });
    };
    history.pushState({ enlarged: true }, "");
    window.addEventListener("popstate", back, { once: true });
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (history.state?.enlarged) history.back();
    });
    // Sphinx listens for Escape too, and would cancel it.
    dialog.addEventListener("keydown", (event) => event.stopPropagation());

    const small = figure.getBoundingClientRect();
    document.body.append(dialog);
    dialog.showModal();
    advice.hidden = pane.scrollWidth <= pane.clientWidth && pane.scrollHeight <= pane.clientHeight;
    if (click.target === figure) {
      // Keep in view the place that was touched.
      pane.scrollLeft = ((click.clientX - small.left) / small.width) * pane.scrollWidth - pane.clientWidth / 2;
      pane.scrollTop = ((click.clientY - small.top) / small.height) * pane.scrollHeight - pane.clientHeight / 2;
    }
  };

  // Forward, or a reload, comes to that entry with no figure open.
  window.addEventListener("popstate", () => history.state?.enlarged && history.back());
  if (history.state?.enlarged) window.addEventListener("load", () => history.back()); // Sphinx will have reset the state

  window.addEventListener("DOMContentLoaded", () => {
    for (const figure of document.querySelectorAll("article figure > img")) {
      const button = make("button", { type: "button", className: "enlarge", ariaHasPopup: "dialog" });
      figure.replaceWith(button);
      button.append(figure, make("span", { textContent: "Enlarge" }));
      button.addEventListener("click", (click) => enlarge(figure, click));
    }
  });
}
