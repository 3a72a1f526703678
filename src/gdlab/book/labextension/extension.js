// A JupyterLab extension that mends two things which jupyterlab-myst draws. It is loaded
// as it stands, with no build; docs/jupyterlab.md gives the reasons for what it does.
(() => {
  "use strict";

  const RESULTS = "user_expressions"; // where jupyterlab-myst reads a cell's numbers
  const ROLE = /\{eval\}`([^`]+)`/g;
  const PENDING = {
    status: "ok",
    data: { "text/plain": "[not yet computed]" },
    metadata: {},
  };

  const STYLE = `
    /* For a minute only, since the source is better than a gap if the drawing fails. */
    .gdlab-undrawn .jp-InputArea-editor { animation: gdlab-unseen 60s; }
    @keyframes gdlab-unseen { from, to { opacity: 0; } }
    /* The parts of a hint are siblings, and its closing tag is an empty span. */
    .myst .gdlab-hint > summary { display: list-item; list-style: revert; cursor: pointer; }
    .myst span:has(> .gdlab-hint:not([open])) ~ :has(~ span.jp-RenderedHTMLCommon:empty) {
      display: none;
    }`;

  /** The numbers that one Markdown cell quotes. */
  class Quotes {
    #cell;
    #isOurs;
    #results;
    #fromThisKernel = new Set();

    constructor(cell, isOurs) {
      this.#cell = cell;
      this.#isOurs = isOurs;
      this.#results = resultsIn(cell);
      // Running the cell makes jupyterlab-myst delete its numbers if it is not yet
      // drawn, and replace them with errors if their code has not run.
      cell.metadataChanged.connect((_, { key }) => {
        if (key === RESULTS) this.#write();
      });
    }

    /** Withdraw a number. The function returned supplies it, unless it is withdrawn again. */
    withdraw(name) {
      const pending = { ...PENDING };
      this.#set(name, pending);
      return (result) => this.#results.get(name) === pending && this.#set(name, result);
    }

    #set(name, result) {
      this.#results.set(name, result);
      this.#fromThisKernel.add(name);
      this.#write();
      // As for a code cell: trusted once nothing in it came from the file.
      if ([...resultsIn(this.#cell).keys()].every((n) => this.#fromThisKernel.has(n))) {
        this.#cell.setMetadata("trusted", true);
      }
    }

    #write() {
      const present = resultsIn(this.#cell);
      const ours = namesIn(this.#cell).filter(this.#isOurs);
      const wanted = new Map(present);
      for (const name of ours) wanted.set(name, this.#results.get(name) ?? PENDING);
      if (JSON.stringify([...wanted]) === JSON.stringify([...present])) return;
      const stored = [...wanted].map(([expression, result]) => ({ expression, result }));
      this.#cell.setMetadata(RESULTS, stored);
    }
  }

  function namesIn(cell) {
    const source = cell.type === "markdown" ? cell.sharedModel.getSource() : "";
    return [...source.matchAll(ROLE)].map((role) => role[1]);
  }

  function resultsIn(cell) {
    const stored = cell.getMetadata(RESULTS) ?? [];
    return new Map(stored.map(({ expression, result }) => [expression, result]));
  }

  /** Treat each quoted number as an output of the code cell that assigns it. */
  function keepNumbersCurrent({ context, sessionContext }) {
    const quotes = new WeakMap();
    const awaited = new Map(); // from a cell's request to the function that takes its status
    const cells = () => [...context.model.cells];

    const assigner = (name, cell) =>
      cells()
        .slice(0, cells().indexOf(cell))
        .findLast((above) => above.getMetadata("quoted")?.includes(name));

    function adopt() {
      for (const cell of cells()) {
        if (cell.type === "markdown" && !quotes.has(cell)) {
          quotes.set(cell, new Quotes(cell, (name) => assigner(name, cell)));
        }
      }
    }

    async function follow(ran, request) {
      const below = cells().slice(cells().indexOf(ran));
      const outdated = below
        .flatMap((cell) => namesIn(cell).map((name) => ({ cell, name })))
        .map(({ cell, name }) => ({ cell, name, from: assigner(name, cell) }))
        .filter(({ from }) => below.includes(from))
        .map((quote) => ({ ...quote, supply: quotes.get(quote.cell).withdraw(quote.name) }));
      const due = outdated.filter(({ from }) => from === ran);
      if (due.length === 0) return;
      // Sent at once, the question reaches the kernel before the next cell does.
      const question = sessionContext.session.kernel.requestExecute({
        code: "",
        silent: true,
        store_history: false,
        stop_on_error: false,
        user_expressions: Object.fromEntries(due.map(({ name }) => [name, name])),
      });
      const [status, answer] = await Promise.all([
        new Promise((resolve) => awaited.set(request, resolve)),
        question.done.catch(() => undefined), // a restart cancels it
      ]);
      if (status !== "ok") return; // the names may still hold an earlier run's values
      for (const { name, supply } of due) {
        const result = answer?.content.user_expressions?.[name];
        if (result?.status === "ok") supply(result);
      }
    }

    function onMessage(_, { msg }) {
      if (msg.header.msg_type === "execute_request") {
        const ran = cells().find((cell) => cell.id === msg.metadata.cellId);
        if (ran) follow(ran, msg.header.msg_id);
      } else if (msg.header.msg_type === "execute_reply") {
        awaited.get(msg.parent_header.msg_id)?.(msg.content.status);
        awaited.delete(msg.parent_header.msg_id);
      }
    }

    const listen = () => sessionContext.session?.kernel?.anyMessage.connect(onMessage);
    sessionContext.kernelChanged.connect(listen);
    listen();
    context.model.cells.changed.connect(adopt);
    adopt();
  }

  /** A Markdown cell shows its source, names and all, until it has been drawn. */
  function hideSources({ content, context }) {
    const update = (cell) => cell.toggleClass("gdlab-undrawn", cell.rendered);
    function hide() {
      for (const cell of content.widgets) {
        if (namesIn(cell.model).length === 0) continue;
        update(cell);
        cell.renderedChanged.connect(update);
      }
    }
    context.model.cells.changed.connect(hide);
    hide();
  }

  function attend(panel) {
    keepNumbersCurrent(panel);
    hideSources(panel);
  }

  function activate(_, notebooks) {
    const style = document.createElement("style");
    style.textContent = STYLE;
    document.head.append(style);
    notebooks.forEach(attend);
    notebooks.widgetAdded.connect((_, panel) => attend(panel));
  }

  // What JupyterLab asks of a prebuilt extension: a webpack module federation container.
  let shared;
  (window._JUPYTERLAB ??= {}).gdlab = {
    init(scope) {
      shared = scope;
    },
    async get() {
      const [notebook] = Object.values(shared["@jupyterlab/notebook"]);
      const { INotebookTracker } = (await notebook.get())();
      const plugin = { id: "gdlab:book", autoStart: true, requires: [INotebookTracker], activate };
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
