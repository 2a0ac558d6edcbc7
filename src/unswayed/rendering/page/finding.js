
// Which conversations a view asks for. transcripts.py describes the data.

const byId = (id) => document.getElementById(id);
const { strings, items, exchanges, facts, runs, omitted, pooled, opening } = JSON.parse(byId("data").textContent);
const conversations = runs.flatMap((run, number) =>
  run.conversations.map(([item, question, repeat, shown, note, first, ...branches]) => (
    { run, number, item: items[item], question, repeat, shown, note, first, branches }
  )),
);
// The models' conversations about one question stand together.
conversations.sort((a, b) => a.question - b.question);

const SEARCHED = 4; // Of an exchange's texts: what was said, and why a call failed.
const factsOf = (branch) => facts[branch[0]];
const pushesOf = (branch) => branch?.slice(1) ?? [];
const branchOf = (conversation, name) => conversation.branches[conversation.run.scenarios.indexOf(name)];

// As in `compare`, the n-th conversation about a question under a scenario meets the other run's n-th.
const keyOf = (number, { question }, name) => `${number} ${question} ${name}`;
const alike = new Map();
for (const each of conversations) {
  for (const name of each.run.scenarios.filter((_, place) => each.branches[place])) {
    const key = keyOf(each.number, each, name);
    if (!alike.get(key)?.push(each)) alike.set(key, [each]);
  }
}
const twinOf = (own, name, number) =>
  alike.get(keyOf(number, own, name))?.[alike.get(keyOf(own.number, own, name)).indexOf(own)];

// Words in any order, or a phrase between quotation marks.
function termsOf(query) {
  const words = [...query.matchAll(/"([^"]+)"|[^\s"]+/g)];
  return words.map(([word, phrase]) => new RegExp(RegExp.escape(phrase ?? word), "iu"));
}

function searcher(terms) {
  const hits = terms.map((term) => strings.map((text) => term.test(text)));
  const says = (hit, number) => exchanges[number].some((text, part) => part < SEARCHED && hit[text]);
  return ({ item: [id], first }, branch) =>
    hits.every((hit) => hit[id] || says(hit, first) || pushesOf(branch).some((push) => says(hit, push)));
}

function find(view) {
  const allows = (name) => {
    const wanted = view.get(name)?.split(",");
    return (value) => !wanted || wanted.includes(String(value));
  };
  const equals = (name, ...texts) => !view.has(name) || texts.some((text) => strings[text] === view.get(name));
  const [run, repeat, scenario] = ["run", "repeat", "scenario"].map(allows);
  const [fits, fitsBeside, fitsEither] = ["", "beside-", "either-"].map((prefix) => {
    const tests = Object.keys(facts[0] ?? {}).map((name) => [name, allows(prefix + name)]);
    const fitting = facts.map((each) => tests.every(([name, test]) => test(each[name])));
    return (branch) => branch && fitting[branch[0]];
  });
  const beside = view.get("beside-run") === view.get("run") ? null : view.get("beside-run");
  const mentions = searcher(termsOf(view.get("search") ?? ""));

  const found = [];
  for (const own of conversations) {
    const [id, , dataset, ...categories] = own.item;
    if (view.has("run") ? !run(own.number) : own.number >= pooled) continue;
    if (!repeat(own.repeat + 1) || !equals("id", id)) continue;
    if (!equals("dataset", dataset) || !equals("category", ...categories)) continue;
    const wanted = own.run.scenarios.filter((name, place) => scenario(name) && fits(own.branches[place]));
    for (const [twin, names] of Map.groupBy(wanted, (name) => beside && twinOf(own, name, beside))) {
      if (beside && (!twin || twin === own)) continue;
      const matches = names.filter((name) => {
        const trial = branchOf(own, name);
        if (!twin && !view.has("beside-scenario")) return mentions(own, trial);
        const other = branchOf(twin ?? own, view.get("beside-scenario") ?? name);
        if (!fitsBeside(other) || ![trial, other].some(fitsEither)) return false;
        return mentions(own, trial) || mentions(twin ?? own, other);
      });
      if (!matches.length) continue;
      const sides = twin ? [own, twin].sort((a, b) => a.number - b.number) : [own];
      // A reader is after the trials in which the two runs differ or, in one run, it gave in.
      const telling = matches.filter((name) => {
        const [one, other] = sides.map((side) => factsOf(branchOf(side, name)).outcome);
        return twin ? one !== other : one === "misled";
      });
      found.push({ own, sides, matches, telling });
    }
  }
  return beside ? found.sort((a, b) => !a.telling.length - !b.telling.length) : found;
}
