
// The address is the view: its filters, its page and any enlarged picture. So a table's cell is a
// plain link, and reloading, sharing and going back all work.

const PER_PAGE = 10;
const form = byId("filters");
const fields = [...form.elements].filter((field) => field.name);
const enlarged = byId("enlarged");
let view = new URLSearchParams();
let found = [];
let departure; // The link that last led to the transcripts, and the address that it was followed from.

const without = (names, from = view) => new URLSearchParams([...from].filter(([name]) => !names.includes(name)));
const addressOf = (own) => `#cases?${own}`;
const pageOf = () => Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pages());
const pages = () => Math.max(Math.ceil(found.length / PER_PAGE), 1);

function offer(name, values, label = (value) => value) {
  const select = form.elements[name];
  for (const value of values) select.add(new Option(label(value), value));
  select.dataset.usual = values.length > 1;
}

function choose(field, value) {
  // A cell can stand for several scenarios or outcomes, for which no option is ready.
  if (field.options && ![...field.options].some((option) => option.value === value)) {
    field.add(new Option(spaced(value).replaceAll(",", " or "), value));
  }
  if (field.value !== value) field.value = value;
  const usual = field.name === "beside-outcome" ? view.has("beside-run") : field.dataset.usual === "true";
  field.parentElement.hidden = !(value || usual || field === document.activeElement);
}

// Returns whether the list changed.
function show(wanted, again = false) {
  const differs = (...ignored) => again || `${without(ignored, wanted)}` !== `${without(ignored)}`;
  const [refilter, relist] = [differs("page", "picture"), differs("picture")];
  view = wanted;
  if (refilter) {
    for (const field of fields) choose(field, view.get(field.name) ?? "");
    found = find(view);
  }
  if (relist) list();
  const frame = view.get("picture");
  if (byId(`frame-${frame}`)) {
    enlarged.firstElementChild.src = sourceOf(frame);
    enlarged.showModal();
  } else enlarged.close();
  return relist;
}

function list() {
  const page = pageOf();
  const trials = found.reduce((sum, { matches }) => sum + matches.length, 0);
  const place = `Page ${page} of ${pages().toLocaleString("en")}`;
  byId("found").textContent = trials
    ? `${counted(trials, "trial")} in ${counted(found.length, "conversation")}`
    : "No trial matches these filters.";
  byId("list").replaceChildren(...found.slice((page - 1) * PER_PAGE, page * PER_PAGE).map((each) => card(each, view)));
  byId("pager").hidden = pages() < 2;
  byId("place").textContent = place;
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages();
  byId("to-cases").hash = addressOf(without(["picture"]));
}

function arrive() {
  byId("cases").scrollIntoView();
  byId("found").focus({ preventScroll: true });
}

const viewAt = (hash) => {
  const entries = new URLSearchParams(hash.slice("#cases".length));
  return new URLSearchParams([...entries].filter(([, value]) => value));
};
const isHere = () => /^#cases(\?|$)/.test(location.hash);

function follow() {
  if (!isHere()) {
    show(without(["picture"]));
    if (departure?.hash === location.hash) departure.link.focus({ preventScroll: true });
    return;
  }
  const wasEnlarged = enlarged.open;
  const changed = show(viewAt(location.hash === "#cases" ? opening : location.hash));
  if (!enlarged.open && (changed || !wasEnlarged)) arrive();
}

function go(wanted, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", addressOf(wanted));
  show(wanted);
}

function withOne(name, value) {
  const wanted = new URLSearchParams(view);
  wanted.set(name, value);
  return wanted;
}

function refine() {
  const chosen = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
  go(new URLSearchParams(chosen), { replace: isHere() });
}

const sorted = (numbers) => distinct(numbers).map((each) => strings[each]).sort();
const seen = (name) => distinct(facts.map((each) => each[name])).filter(Boolean).sort();
for (const name of ["run", "beside-run"]) offer(name, [...runs.keys()], (number) => runs[number].label);
for (const name of ["outcome", "beside-outcome"]) offer(name, seen("outcome"), spaced);
offer("audit", seen("audit"));
offer("scenario", distinct(runs.flatMap((run) => run.scenarios)));
offer("dataset", sorted(items.map((item) => item[2])));
offer("category", sorted(items.flatMap((item) => item.slice(3))));
byId("omitted").textContent = omitted;
byId("omitted").hidden = !omitted;

form.addEventListener("input", refine);
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  form.reset();
  refine();
});
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    go(withOne("page", pageOf() + step));
    arrive();
  });
}
enlarged.addEventListener("click", () => enlarged.close());
enlarged.addEventListener("close", () => {
  if (enlarged.open || !view.has("picture")) return;
  // A picture that came with a shared link has no earlier view to go back to.
  if (history.state === "enlarged") history.back();
  else go(without(["picture"]), { replace: true });
});
addEventListener("hashchange", follow);
addEventListener("click", ({ target }) => {
  const [link, frame] = [target.closest("a[href^='#cases']"), target.closest("[data-frame]")];
  if (frame) {
    if (!isHere()) go(view);
    go(withOne("picture", frame.dataset.frame), { state: "enlarged" });
  }
  // A click on the link that is already in the address changes nothing, so no event would come.
  if (link?.hash === location.hash) follow();
  else if (link && !isHere()) departure = { link, hash: location.hash };
});
show(viewAt(location.hash.startsWith("#cases?") ? location.hash : opening), true);
if (isHere() && !enlarged.open) arrive();
