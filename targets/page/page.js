// The columns. Text from the input only ever becomes a text node or an attribute's value.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const TOKEN = /[@%^]?"(?:[^"\\]|\\.)*"|%?bb\.\d+|[%$][\w$-]+(?:\.\d+)?|-?\d[\w.]*|[@^]?[\w.$]+/g;
const LIGHTS = 6, OPEN_AT_FIRST = 4;
const lit = new Map();
let columns = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const keyOf = token => token.replace(/^%(?=bb\.)/, "");
const tokensOf = line => line.match(TOKEN) ?? [];

function kindOf(token) {
  if (/^(\^|%?bb\.|\.L)/.test(token)) return "block";
  if (/^-?\d/.test(token)) return "number";
  return {"%": "value", "$": "value", "@": "symbol", '"': "string"}[token[0]] ?? "word";
}

function drawRow({text, mark, old}) {
  const line = element("div", `line ${mark}`), known = mark === "changed" && new Set(tokensOf(old));
  if (known) line.title = `was: ${old.trim()}`;
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const token = element("span", kindOf(match[0]), match[0]);
    token.dataset.key = keyOf(match[0]);
    if (known && !known.has(match[0])) token.classList.add("differs");
    line.append(text.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  line.append(text.slice(end));
  return line;
}

function drawPatterns(stage) {
  const chip = className => ([name, count]) => element("span", className, `${name} \u00d7${count}`);
  const shared = stage.modulePatterns.map(chip("chip module-wide"));
  for (const each of shared) each.title = "fired on the module as a whole";
  const chips = [...stage.patterns.map(chip("chip")), ...shared];
  return element("div", "patterns", ...(chips.length ? chips : ["No patterns"]));
}

function drawIdlePasses(names) {
  const summary = `Then ${names.length} pass${names.length === 1 ? "" : "es"} changed nothing`;
  return element("details", "note", element("summary", "", summary), names.join(", "));
}

class Column {
  constructor(stage, position, previous) {
    this.stage = stage;
    this.lines = stage.lines.map(number => data.lines[number]);
    this.rows = this.lines.map(text => ({text, mark: ""}));
    if (previous && stage.title !== "assembly") {
      const rows = changes(previous.lines, this.lines);
      const count = (...marks) => rows.filter(row => marks.includes(row.mark)).length;
      this.plus = count("added", "changed", "moved");
      this.minus = count("removed", "changed", "moved");
      // Where nearly all is new, as after instruction selection, marks would only hide the code.
      this.isRewritten = count("") * 8 < this.lines.length && this.lines.length > 8;
      if (!this.isRewritten) this.rows = rows;
    }
    this.title = element("button", "title",
      element("span", "position", String(position)), element("b", "", stage.title));
    if (this.plus) this.title.append(element("span", "plus", `+${this.plus}`));
    if (this.minus) this.title.append(element("span", "minus", `\u2212${this.minus}`));
    this.title.onclick = () => this.open(!this.isOpen);
    this.element = element("section", "stage", this.title);
    this.open(false);
  }

  open(isOpen) {
    this.isOpen = isOpen;
    this.element.classList.toggle("open", isOpen);
    this.title.setAttribute("aria-expanded", isOpen);
    if (isOpen && !this.content) this.draw();
  }

  draw() {
    const {stage} = this, note = text => content.append(element("p", "note", text));
    const content = this.content = element("div", "content"), code = element("div", "code");
    content.append(drawPatterns(stage));
    if (stage.graph.length > 1) content.append(element("div", "graph", drawGraph(stage.graph)));
    if (stage.ends) note("This pass removed the function.");
    if (this.isRewritten) note("Nearly every line is new, so none is marked.");
    for (const row of this.rows) code.append(drawRow(row));
    content.append(code);
    if (stage.idle.length) content.append(drawIdlePasses(stage.idle));
    this.element.append(content);
    this.light();
  }

  light() {
    if (lit.size) this.keys ??= new Set(this.lines.flatMap(tokensOf).map(keyOf));
    this.element.classList.toggle("has-lit", [...lit.keys()].some(key => this.keys.has(key)));
    for (const token of this.element.querySelectorAll("[data-key]")) {
      if (lit.has(token.dataset.key)) token.dataset.light = lit.get(token.dataset.key);
      else delete token.dataset.light;
    }
  }

  // Scrolls to the first line that has the key, or with `asLabel` that starts with it.
  reveal(key, asLabel) {
    const tokens = [...this.element.querySelectorAll(".line:not(.removed) [data-key]")];
    const found = tokens.find(each => each.dataset.key === key && !(asLabel && each.previousElementSibling));
    if (!found || !this.isOpen) return;
    const top = found.getBoundingClientRect().top - this.content.getBoundingClientRect().top;
    const height = this.content.clientHeight;
    if (top < 0 || top > height - 20) this.content.scrollTop += top - height / 3;
  }
}

function showLit() {
  byId("lit").replaceChildren(...[...lit].map(([key, light]) => {
    const chip = element("span", "chip", key);
    Object.assign(chip.dataset, {key, light});
    return chip;
  }));
  for (const column of columns) column.light();
}

function showFunction() {
  const {name, stages} = data.functions[byId("function").selectedIndex];
  document.title = `${name} \u2013 lowerdeck`;
  columns = [];
  for (const stage of stages) columns.push(new Column(stage, columns.length, columns.at(-1)));
  byId("stages").replaceChildren(...columns.map(column => column.element));
  const atFirst = columns.length <= OPEN_AT_FIRST ? columns : [columns[0], columns[1], columns.at(-1)];
  for (const column of atFirst) column.open(true);
  lit.clear();
  showLit();
}

document.addEventListener("click", event => {
  const token = event.target.closest("[data-key]");
  if (!token) return;
  const {key} = token.dataset, inGraph = token.matches(".node");
  if (!lit.delete(key)) {
    const used = new Set(lit.values()), lights = [...Array(LIGHTS).keys()];
    lit.set(key, lights.find(light => !used.has(light)) ?? lit.size % LIGHTS);
    for (const column of columns) {
      if (inGraph || !column.element.contains(token)) column.reveal(key, inGraph);
    }
  }
  showLit();
});
document.addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  lit.clear();
  showLit();
});
byId("open-all").onclick = () => columns.forEach(column => column.open(true));
byId("close-all").onclick = () => columns.forEach(column => column.open(false));
for (const what of ["removed", "graphs"]) {
  const box = byId(`show-${what}`);
  box.onchange = () => document.body.classList.toggle(`hide-${what}`, !box.checked);
  box.onchange();
}

byId("command").textContent = data.command;
byId("failure").textContent = data.failure;
byId("failure").hidden = !data.failure;
for (const {name, stages} of data.functions) {
  const count = stages.length;
  byId("function").append(new Option(`${name} (${count} stage${count === 1 ? "" : "s"})`));
}
byId("function").onchange = showFunction;
if (data.functions.length) showFunction();
