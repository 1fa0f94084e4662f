// The explorer. `ask` takes a request and promises the engine's reply; no probability is worked out here.
class Outline {
  constructor(data) {
    Object.assign(this, data, {
      all: data.parts,
      parts: new Map(data.parts.map((part) => [part.path, part])),
      classes: new Map(data.classes),
    });
  }

  // The instances around a part, and the part itself.
  trail(path) {
    const part = this.parts.get(path);
    return part ? [...this.trail(part.parent), part] : [];
  }

  wayTo(part) {
    return this.trail(part.path).slice(1).map(({ label }) => label).join(" › ") || part.label;
  }

  members(box) {
    return this.all.filter((part) => part.parent === box.path);
  }

  // Another hypothesis may lack an instance. The nearest one around it then stands in.
  nearestBox(path) {
    while (path && !this.parts.get(path)?.kind) path = path.slice(0, Math.max(0, path.lastIndexOf(".")));
    return this.parts.get(path ?? this.top);
  }
}

class View {
  constructor(root, start, ask, hasAddress) {
    Object.assign(this, { start, ask, hasAddress, isLive: Boolean(start.isLive), undone: [] });
    this.place = { network: 0, row: start.row, box: null, node: null };
    this.model = this.firstModel = { changes: [], parameters: {}, question: null, state: null };
    this.build(root);
    if (hasAddress) {
      addEventListener("popstate", () => this.readAddress());
      this.readAddress();
    } else this.refresh();
  }

  build(root) {
    const button = (words, onclick, more = {}) => html("button", { onclick, ...more }, words);
    const select = (name, key, read) =>
      html("select", { class: key, "aria-label": name, onchange: ({ target }) => this.move({ [key]: read(target.value) }) });
    this.stage = new Stage((event) => this.tap(event));
    this.stage.element.addEventListener("keydown", (event) => this.key(event));
    this.networks = select("Network", "network", Number);
    this.networks.append(...this.start.titles.map((title, i) => new Option(title, i)));
    this.networks.hidden = this.start.titles.length < 2;
    this.rows = select("Locus", "row", String);
    this.search = html("input", { type: "search", placeholder: "Find", "aria-label": "Find a node or instance",
      oninput: () => this.showPanel(),
      onkeydown: ({ key }) => key === "Enter" && this.search.value && this.details.querySelector("a")?.click() });
    this.undoButtons = [button("Undo", () => this.undo()), button("Reset", () => this.change(this.firstModel))];
    this.sliders = (this.start.sliders ?? []).map((own) => slider(this, own));
    this.trail = html("nav", { "aria-label": "Open instances" });
    this.keyList = html("ul", {});
    this.alert = html("div", { class: "alert", role: "alert" });
    [this.ratio, this.formula, this.findings, this.details] =
      ["ratio", "formulas", "entered", "details"].map((name) => html("section", { class: name }));
    const parameters = this.sliders.length > 0 && html("section", {}, section("Parameters", this.sliders.map((own) => own.element)));
    this.side = html("aside", {}, html("div", { class: "card", "aria-live": "polite" }, this.ratio, this.formula),
      this.findings, parameters, this.details);
    this.frame = html("div", { class: "frame" },
      html("header", {}, this.networks, this.rows, this.trail, this.search, this.isLive && this.undoButtons,
        button("Save figure", () => this.saveFigure()), this.isLive && button("Save findings", () => this.saveFindings())),
      html("main", {}, this.stage.element, this.alert,
        html("details", { class: "key", open: Boolean(this.start.hasKey) }, html("summary", {}, "Key"), this.keyList),
        html("div", { class: "zoom" }, button("−", () => this.stage.zoom(1 / 1.3), { "aria-label": "Zoom out" }),
          button("+", () => this.stage.zoom(1.3), { "aria-label": "Zoom in" }), button("Fit", () => this.stage.fit()))),
      this.side);
    root.classList.add("oobn-explorer");
    root.replaceChildren(this.frame);
  }

  // The address holds the place, so that Back and bookmarks work.
  readAddress() {
    const given = new URLSearchParams(location.hash.slice(1)), network = Number(given.get("network"));
    this.place = {
      network: network in this.start.titles ? network : 0,
      row: given.get("row") ?? this.start.row,
      box: given.get("box"),
      node: given.get("node"),
    };
    this.refresh();
  }

  move(change) {
    const before = JSON.stringify(this.place);
    this.place = { ...this.place, ...change };
    if (this.hasAddress && JSON.stringify(this.place) !== before) {
      const given = Object.entries(this.place).filter(([, value]) => value !== null);
      history.pushState(null, "", `#${new URLSearchParams(given)}`);
    }
    return this.refresh();
  }

  async goTo(part, reveal = false) {
    this.search.value = "";
    const isInSight = this.drawing.shapeOf(part.path);
    await this.move(part.kind ? { box: part.path, node: null } : { box: isInSight ? this.box.path : part.parent, node: part.path });
    const shape = this.drawing.shapeOf(part.path);
    if (reveal && shape) this.stage.reveal(shape, true);
  }

  tap(event) {
    // The second click of a double click would land on whatever the first one opened, or undo its finding.
    if (event.detail > 1 || !this.drawing) return;
    const part = this.outline.parts.get(event.target.closest("[data-path]")?.dataset.path);
    const state = event.target.closest("[data-state]")?.dataset.state;
    if (!part) this.move({ node: null });
    else if (this.isLive && state !== undefined) this.enter(this.outline.parts.get(part.origin), state);
    else this.goTo(part);
  }

  key(event) {
    if (event.key === "Enter" || event.key === " ") this.tap(event);
    else if (event.key === "Escape" && this.place.node) this.move({ node: null });
    else if (event.key === "Escape" || event.key === "Backspace") this.leave();
    else if (event.key === "z" && (event.ctrlKey || event.metaKey)) this.undo();
    else return;
    event.preventDefault();
  }

  async leave() {
    const { path, parent } = this.box;
    if (parent !== null) await this.move({ box: parent, node: null });
    this.drawing.shapeOf(path)?.focus();
  }

  // To enter the state that a node already has takes it back.
  enter(node, state) {
    if (state === this.answer.findings.get(node.path)) state = null;
    this.change({ changes: [...this.model.changes, { path: node.path, row: this.row, state }] });
  }

  change(change, slid = null) {
    if (slid === null || slid !== this.slid) this.undone.push(this.model); // one drag is one step
    this.slid = slid;
    this.model = { ...this.model, ...change };
    this.refresh();
  }

  slide(name, value) {
    this.change({ parameters: { ...this.model.parameters, [name]: value } }, name);
  }

  undo() {
    this.model = this.undone.pop() ?? this.model;
    this.slid = null;
    this.refresh();
  }

  get row() {
    return !this.outline || this.outline.rows.includes(this.place.row) ? this.place.row : this.outline.rows[0];
  }

  request(ask) {
    const chosen = this.outline?.parts.get(this.place.node)?.origin ?? null;
    const nodes = [...(this.drawing?.nodesWithBars ?? []), ...(chosen === null ? [] : [chosen])];
    return { ask, network: this.place.network, row: this.row, ...this.model, nodes, chosen, outline: this.outline?.name ?? "" };
  }

  reply(request) {
    return this.ask(request).catch(() => ({ error: "The engine does not answer. Is it still running?" }));
  }

  // One request at a time. Whatever changes meanwhile goes into the next.
  refresh() {
    this.showControls();
    this.pending ??= this.catchUp().finally(() => (this.pending = null));
    return this.pending;
  }

  async catchUp() {
    this.frame.setAttribute("aria-busy", true);
    let asked = null, reply;
    for (this.open(); JSON.stringify(this.request("answer")) !== asked; this.open()) {
      const request = this.request("answer");
      reply = await this.reply(request);
      if (reply.outline) this.outline = new Outline(reply.outline);
      asked = JSON.stringify({ ...request, outline: this.outline?.name ?? "" });
      this.open();
      this.show(reply);
    }
    this.frame.setAttribute("aria-busy", false);
    this.hasRatio = Boolean(reply.ratio?.lines.length);
    if (this.isLive) this.showFormula();
  }

  open() {
    const box = this.outline?.nearestBox(this.place.box);
    if (!box || box === this.box) return;
    const hadFocus = this.stage.sheet.contains(this.frame.getRootNode().activeElement);
    this.box = box;
    this.drawing = new Drawing(this.outline, box);
    this.stage.show(`${box.path} ${this.drawing.element.getAttribute("viewBox")}`, this.drawing.element);
    if (hadFocus) this.stage.element.focus();
    refill(this.trail, this.outline.trail(box.path).map((part, i) =>
      link(this, part, i === 0 && this.start.titles.length > 1 ? part.kind : part.label)));
    refill(this.keyList, this.outline.key.map(([source, words]) => html("li", {}, picture(source), words)));
    if (this.rows.length !== this.outline.rows.length || this.rows.options[0].value !== this.outline.rows[0]) {
      this.rows.replaceChildren();
      for (const row of this.outline.rows) this.rows.add(new Option(row, row));
    }
    this.showControls();
  }

  showControls() {
    this.networks.value = this.place.network;
    this.rows.value = this.row;
    this.rows.hidden = this.rows.length < 2 && this.row === "1";
    this.undoButtons[0].disabled = !this.undone.length;
    this.undoButtons[1].disabled = JSON.stringify(this.model) === JSON.stringify(this.firstModel);
    for (const own of this.sliders) own.show();
  }

  show(reply) {
    const fault = reply.error ?? reply.impossible;
    refill(this.alert, fault && [html("span", {}, fault), this.undone.length > 0 && html("button", { onclick: () => this.undo() }, "Undo")]);
    if (!this.outline) return;
    // After an error, no number from before it stays in sight.
    this.answer = {
      given: "", genotypes: [], ...reply,
      bars: new Map(reply.bars), tables: new Map(reply.tables), findings: new Map(reply.findings),
    };
    this.drawing.update(this.answer, this.place.node);
    refill(this.ratio, ratioCard(this), policyCard(this));
    refill(this.findings, findingsPanel(this));
    this.showPanel();
  }

  showPanel() {
    if (!this.answer) return;
    const words = this.search.value.trim().toLowerCase(), node = this.outline.parts.get(this.place.node);
    const isNode = Boolean(node && !node.kind), topic = words || (isNode ? node : this.box);
    const scrolled = topic === this.topic ? this.details.querySelector(".scroll") : null;
    const { scrollLeft = 0, scrollTop = 0 } = scrolled ?? {};
    refill(this.details, words ? searchPanel(this, words) : isNode ? nodePanel(this, node) : instancePanel(this, this.box));
    this.details.querySelector(".scroll")?.scrollTo(scrollLeft, scrollTop);
    this.frame.classList.toggle("has-topic", Boolean(words) || isNode);
    const widths = [...this.side.querySelectorAll(".grid")].map((table) => table.offsetWidth);
    this.frame.style.setProperty("--table", `${Math.max(0, ...widths) + 52}px`);
    if (topic !== this.topic) this.side.scrollTop = 0;
    this.topic = topic;
  }

  // It is asked for apart, so that the bars never wait for it.
  async showFormula() {
    const wanted = () => JSON.stringify([this.row, this.model, this.hasRatio]);
    this.formula.classList.toggle("stale", wanted() !== this.formulaFor);
    if (this.isAskingFormula) return;
    this.isAskingFormula = true;
    while (wanted() !== this.formulaFor) {
      const asked = wanted();
      // A slider may still be moving, and a notebook's kernel does one thing at a time.
      if (this.slid && !this.hasAddress) await new Promise((resume) => setTimeout(resume, 150));
      if (asked !== wanted()) continue;
      const reply = this.hasRatio ? await this.reply(this.request("formula")) : {};
      if (asked !== wanted()) continue;
      this.formulaFor = asked;
      refill(this.formula, formulaCard(reply, Boolean(this.formula.querySelector("[open]"))));
    }
    this.formula.classList.remove("stale");
    this.isAskingFormula = false;
  }

  saveFigure() {
    const { ratio, given } = this.answer, where = this.rows.hidden ? "" : `Shown at ${this.row}. `;
    const values = Object.entries(this.model.parameters).map(([name, value]) => `${name} = ${value}`);
    const figures = (ratio?.lines ?? []).map(([words, value]) => `${ratio.title}. ${words}: ${value}`);
    download("figure.svg", this.drawing.saved([where + given, ...figures, ...values].filter(Boolean)), "image/svg+xml");
  }

  async saveFindings() {
    const reply = await this.reply(this.request("file"));
    if (reply.error) this.show(reply);
    else download(reply.name, reply.text, "text/plain");
  }
}
