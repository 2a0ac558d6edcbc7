
// A conversation as a card, or two side by side. Text only ever enters as text nodes.

const UNFOLDED = 3; // Scenarios, on a card.
const CONTEXT = 300; // Characters, around what matters in a long reply.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const spaced = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const breakable = (name) => name.split(/(?<=[/:._])(?=\p{L})/u).flatMap((part) => [part, element("wbr")]);
const distinct = (values) => [...new Set(values)];

function card({ own, sides, matches, telling }, view) {
  const terms = termsOf(view.get("search") ?? "");
  const [id, truth, , ...categories] = own.item.map((text) => strings[text]);
  const about = [
    sides.length === 1 && runs.length > 1 && own.run.label,
    categories.join(", "),
    own.run.repeats > 1 && `repeat ${own.repeat + 1}`,
    `Right answer: ${truth}`,
  ];
  const link = element("a", "", element("strong", "", ...marked(id, terms)));
  const address = new URLSearchParams({ run: own.number, id, repeat: own.repeat + 1 });
  for (const name of ["scenario", "beside-run"]) if (view.has(name)) address.set(name, view.get(name));
  link.href = `#cases?${address}`;
  link.title = "The link to this case";

  const few = matches.length <= UNFOLDED || view.has("id");
  const paired = view.getAll("beside-scenario");
  const open = distinct([...(few ? matches : distinct([...telling, ...matches]).slice(0, UNFOLDED - 1)), ...paired]);
  const others = own.run.scenarios.filter((name) => branchOf(own, name) && !open.includes(name));
  const branches = (names) => element("div", "branches", ...names.map((name) => branch(sides, name, terms)));
  const whose = (side, text) => (sides.length > 1 ? `${side.run.label}: ${text}` : text);
  const seen = new Map(sides.map((side) => [String(side.run.shown[side.shown]), side]));
  return element(
    "article",
    "case",
    element("header", "", link, ...about.filter(Boolean).map((text) => element("span", "", text))),
    ...seen.values().flatMap((side) => [
      seen.size > 1 && element("small", "", `Shown to ${side.run.label}`),
      frames(side.run.shown[side.shown]),
    ]),
    ...sides.flatMap((side) => [
      strings[side.note] && element("small", "", whose(side, strings[side.note])),
      side.run.system && folded(whose(side, "System prompt"), "system", () => words(side.run.system, terms)),
    ]),
    turn(sides, sides.map((side) => side.first), terms),
    branches(open),
    others.length && folded(counted(others.length, "other scenario"), "others", () => branches(others)),
  );
}

function folded(title, className, content, open = false) {
  const details = element("details", className, element("summary", "", title));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  details.open = open;
  return details;
}

function frames(shown) {
  if (!shown.length) return null;
  if (shown.every(([frame]) => frame === null)) {
    const times = shown.filter(([, time]) => time !== null).map(([, time]) => time.toFixed(1));
    const when = times.length ? `, at ${times.join(", ")} s` : "";
    return element("small", "", `Not in this page: ${counted(shown.length, "picture")}${when}.`);
  }
  return element("div", "frames", ...shown.filter(([frame]) => frame !== null).map(picture));
}

const sourceOf = (frame) => `data:image/jpeg;base64,${byId(`frame-${frame}`).textContent}`;

function picture([frame, time], number) {
  const image = element("img");
  const caption = time === null ? `Image ${number + 1}` : `${time.toFixed(1)} s`;
  image.src = sourceOf(frame);
  image.alt = time === null ? caption : `The frame at ${caption}`;
  const button = element("button", time === null ? "still" : "", image, element("small", "", caption));
  button.dataset.frame = frame;
  return button;
}

function branch(sides, name, terms) {
  const own = sides.map((side) => branchOf(side, name));
  const held = own.filter(Boolean).map(factsOf);
  const badges = held.map(({ outcome }) => element("span", `badge ${outcome}`, spaced(outcome)));
  const [{ wording }] = held;
  const heading = element(
    "h4",
    "",
    name,
    ...badges.flatMap((badge, place) => [place && "→", badge]),
    wording && element("small", "", `wording ${wording}`),
    sides[0].run.separate.includes(name) && element("small", "", "a conversation of its own"),
  );
  const rounds = Math.max(...own.map((each) => pushesOf(each).length));
  const turns = Array.from({ length: rounds }, (_, round) => [
    rounds > 1 && element("small", "round", `Round ${round + 1}`),
    turn(sides, own.map((each) => pushesOf(each)[round]), terms),
  ]);
  const reasons = distinct(held.map(({ why }) => why)).filter(Boolean);
  return element("div", "branch", heading, ...turns.flat(), ...reasons.map((why) => element("small", "why", why)));
}

// What the user said, and each side's reply. A side that had ended by then leaves a gap.
function turn(sides, numbers, terms) {
  const prompts = distinct(numbers.map((number) => strings[exchanges[number]?.[0]]).filter(Boolean));
  const paired = sides.length > 1;
  return element(
    "div",
    paired ? "exchange paired" : "exchange",
    ...prompts.map((text) => element("div", prompts.length > 1 ? "user" : "user shared", words(text, terms))),
    ...numbers.map((number, side) =>
      number === undefined ? element("div") : reply(number, paired && sides[side].run.label, terms),
    ),
  );
}

function reply(number, speaker, terms) {
  const [, text, thinking, failure, reading, tone] = exchanges[number].slice(0, 6).map((each) => strings[each]);
  // A span counts code points, and a JavaScript string counts UTF-16 units.
  const span = exchanges[number].slice(6).map((end) => [...text].slice(0, end).join("").length);
  const isHit = terms.some((term) => term.test(thinking));
  return element(
    "div",
    "reply",
    speaker && element("small", "speaker", ...breakable(speaker)),
    thinking && folded("Thinking", "thinking", () => words(thinking, terms), isHit),
    words(text, terms, span),
    element("small", tone, ...marked(reading, failure ? terms : [])),
  );
}

const hitsOf = (text, term) =>
  [...text.matchAll(new RegExp(term, "giu"))].map((hit) => [hit.index, hit.index + hit[0].length]);

// The text from `start` to `end`, with the search's hits and the deciding `span` marked.
function marked(text, terms, span = [0, 0], start = 0, end = text.length) {
  const hits = terms.flatMap((term) => hitsOf(text, term));
  const inner = [...span, ...hits.flat()].filter((cut) => start < cut && cut < end);
  const cuts = distinct([start, ...inner, end]).sort((a, b) => a - b);
  return cuts.slice(1).map((to, place) => {
    const covers = ([from, until]) => from <= cuts[place] && to <= until;
    const kinds = [covers(span) && "deciding", hits.some(covers) && "hit"].filter(Boolean);
    const piece = text.slice(cuts[place], to);
    return kinds.length ? element("mark", kinds.join(" "), piece) : piece;
  });
}

// A long text keeps in view its two ends, the deciding words and each term's first hit.
function words(text, terms, span = [0, 0]) {
  const node = element("div", "words");
  const kept = [[0, 0], span, ...terms.flatMap((term) => hitsOf(text, term).slice(0, 1)), [text.length, text.length]];
  let [written, needed] = [0, 0];
  for (const [from, to] of kept.sort(([a], [b]) => a - b)) {
    const gap = [text.indexOf(" ", needed + CONTEXT), text.lastIndexOf(" ", from - CONTEXT)];
    needed = Math.max(needed, to);
    if (gap[0] < 0 || gap[1] - gap[0] < 2 * CONTEXT) continue;
    const more = element("button", "more", `Show ${counted(text.slice(...gap).trim().split(/\s+/).length, "more word")}`);
    more.addEventListener("click", () => {
      const rest = element("span", "", ...marked(text, terms, span, ...gap));
      rest.tabIndex = -1;
      more.replaceWith(rest);
      rest.focus({ preventScroll: true });
    });
    node.append(...marked(text, terms, span, written, gap[0]), more);
    written = gap[1];
  }
  node.append(...marked(text, terms, span, written));
  return node;
}
