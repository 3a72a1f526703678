// Starts the modules that a page asks for. This is a classic script, because a page opened
// from disk may not load modules; there the note on how to turn them on stays.
if (location.protocol !== "file:") {
  const folder = document.currentScript.src;
  for (const note of document.querySelectorAll("[data-python]")) {
    import(new URL(`${note.dataset.python}.js`, folder)).then(
      () => (note.hidden = true),
      (error) => {
        note.textContent = "The editors could not be loaded. Reload the page to try again.";
        console.error(error);
      },
    );
  }
}
