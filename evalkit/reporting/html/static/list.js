// Filtering, sorting and searching the clips. The address holds the view: #clips?show=wrong&sort=id&clip=ID.
const list = document.getElementById("list");
const controls = document.querySelector(".controls");
const more = document.getElementById("more");
const fields = controls.elements;
const DEFAULT_VIEW = { search: "", run: "", show: "", among: "", sort: "rank", clip: "", rows: "" };
const MENUS = ["search", "run", "show", "among", "sort"];
const MORE_ROWS = 100;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  p: (a, b) => b.p - a.p,
  doubt: (a, b) => Math.abs(a.p - 0.5) - Math.abs(b.p - 0.5),
  order: (a, b) => a.order - b.order,
  seconds: (a, b) => b.seconds - a.seconds,
  id: (a, b) => byName(a.id, b.id),
};

const idInList = (id, run) => (run ? `${id} in ${run}` : id);
const entries = [...list.children].map((card, rank) => {
  const { p, order, seconds, kinds, groups, run } = card.dataset;
  const id = idInList(card.querySelector(".id").textContent, run);
  return { card, rank, id, run, p, order, seconds, kinds: kinds.split(","), groups: JSON.parse(groups) };
});

// Some groups are known only to the links that count them.
for (const { dataset } of document.querySelectorAll("a[data-ids]")) {
  const ids = new Set(JSON.parse(dataset.ids).map((id) => idInList(id, dataset.run)));
  for (const entry of entries) if (ids.has(entry.id)) entry.groups.push(dataset.among);
}

function wordsOf(entry) {
  entry.words ??= `${entry.card.firstElementChild.textContent} ${entry.card.dataset.find}`.toLowerCase();
  return entry.words;
}

let view = DEFAULT_VIEW;

function addressOf(wanted) {
  const changed = Object.keys(DEFAULT_VIEW).filter((key) => wanted[key] && wanted[key] !== DEFAULT_VIEW[key]);
  const query = new URLSearchParams(changed.map((key) => [key, wanted[key]]));
  return changed.length ? `#clips?${query}` : "#clips";
}

/** The whole list starts with only the clips that need a look, so that the rest of the page is within reach. */
function rowsToShow() {
  const isWholeList = MENUS.every((name) => view[name] === DEFAULT_VIEW[name]);
  return Number(view.rows) || (isWholeList ? Number(list.dataset.rows) : MORE_ROWS);
}

function filter() {
  const terms = view.search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = entries.filter(
    (entry) =>
      (!view.run || entry.run === view.run) &&
      (!view.show || entry.kinds.includes(view.show)) &&
      (!view.among || entry.groups.includes(view.among)) &&
      terms.every((term) => wordsOf(entry).includes(term)),
  );
  const shown = new Set(matches.slice(0, rowsToShow()));
  const named = entries.find(({ id }) => id === view.clip);
  if (named) shown.add(named);
  for (const entry of entries) entry.card.hidden = !shown.has(entry);
  const count = (number) => number.toLocaleString("en");
  const absent = view.clip && !named ? `${view.clip} is not on this page. ` : "";
  fields.count.value = `${absent}${count(shown.size)} of ${count(entries.length)} shown`;
  const rest = matches.filter((entry) => !shown.has(entry)).length;
  more.hidden = rest === 0;
  more.textContent = rest > MORE_ROWS ? `Show ${MORE_ROWS} more of the other ${count(rest)}` : `Show the other ${rest}`;
}

function sort() {
  const order = ORDERS[view.sort];
  for (const { card } of entries.sort((a, b) => order(a, b) || a.rank - b.rank)) list.append(card);
}

/** Offer the groups of each name, such as `turn: 1` and `turn: 2`, if there are several. */
function fillGroupMenu() {
  const groups = [...new Set(entries.flatMap((entry) => entry.groups))];
  for (const heading of fields.among.querySelectorAll("optgroup")) {
    const members = groups.filter((group) => group.startsWith(`${heading.label}: `)).sort(byName);
    if (members.length > 1) heading.append(...members.map((group) => new Option(group, group)));
    else heading.remove();
  }
}

/** A menu gains a choice that it lacks, as from another run's address, so that it always names what is shown. */
function showMenus() {
  for (const name of MENUS) {
    const field = fields[name];
    if (field.value !== view[name]) field.value = view[name];
    if (field.value !== view[name]) field.add?.(new Option(view[name], view[name], false, true));
  }
  for (const menu of [fields.run, fields.among]) menu.parentElement.hidden = menu.length === 1;
}

function showView(next) {
  const previous = view;
  view = { ...next, sort: Object.hasOwn(ORDERS, next.sort) ? next.sort : DEFAULT_VIEW.sort };
  showMenus();
  if (view.sort !== previous.sort) sort();
  filter();
  for (const link of document.querySelectorAll("nav a[href^='#clips']")) link.setAttribute("href", addressOf(view));
}

/** `how` is pushState for a step that Back undoes, and otherwise replaceState. */
function changeView(changes, how) {
  showView({ ...view, ...changes });
  history[how]({ visited: true }, "", addressOf(view));
}

function measureBar() {
  document.documentElement.style.setProperty("--bar", `${controls.offsetHeight}px`);
}

/** A link to another part of the page keeps the view. On a return, the browser restores the scrolling. */
function followAddress() {
  const [, part, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  if (part !== "clips" && part !== "") return;
  showView({ ...DEFAULT_VIEW, ...Object.fromEntries(new URLSearchParams(query)) });
  const card = entries.find(({ id }) => id === view.clip)?.card;
  if (card) inflate(card).open = true;
  if (part === "" || history.state?.visited) return;
  history.replaceState({ visited: true }, "");
  measureBar();
  (card ?? document.getElementById("clips")).scrollIntoView();
  card?.querySelector("summary").focus({ preventScroll: true });
}

/** The links inside a card come into being only when it opens. */
function setAddresses(within) {
  for (const link of within.querySelectorAll("a:is([data-show], [data-among], [data-clip])")) {
    link.setAttribute("href", addressOf(link.dataset));
  }
}

fillGroupMenu();
setAddresses(document);
onCard("toggle", ".clip[open]", setAddresses);
more.addEventListener("click", () => changeView({ rows: rowsToShow() + MORE_ROWS }, "replaceState"));
controls.addEventListener("input", ({ target }) => {
  const typingOn = target === fields.search && view.search;
  changeView({ [target.name]: target.value, clip: "", rows: "" }, typingOn ? "replaceState" : "pushState");
  if (list.getBoundingClientRect().top < controls.getBoundingClientRect().bottom - 1) list.parentElement.scrollIntoView();
});
controls.addEventListener("submit", (event) => event.preventDefault());
list.addEventListener("click", ({ target }) => {
  if (!target.closest("summary") || target.matches(".play")) return;
  const { id, card } = entries.find((entry) => entry.card.contains(target));
  if (!card.open || id === view.clip) changeView({ clip: card.open ? "" : id }, "replaceState");
});
addEventListener("click", ({ target }) => {
  if (target.closest("a[href^='#clips']")?.hash !== location.hash) return;
  history.replaceState(null, ""); // The address will not change, and the link must still lead there.
  followAddress();
});
new ResizeObserver(measureBar).observe(controls);
addEventListener("hashchange", followAddress);
showView(DEFAULT_VIEW);
list.classList.remove("unfiltered");
followAddress();
