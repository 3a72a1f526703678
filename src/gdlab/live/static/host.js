// Runs in the page around a figure, as its frame loads, and keeps it told of the theme.
// The marks of a dark theme are those of the site, JupyterLab and VS Code.
const watcher = new MutationObserver(() => tell(this));

function tell(frame) {
  if (!frame.isConnected) return watcher.disconnect();
  const dark = frame.closest("[data-theme=dark], [data-jp-theme-light=false], .vscode-dark");
  frame.contentWindow.postMessage({ liveFigureDark: dark !== null }, "*");
}

for (const root of [document.documentElement, document.body]) watcher.observe(root, { attributes: true });
tell(this);
