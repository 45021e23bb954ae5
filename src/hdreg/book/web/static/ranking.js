// Rank the book's sections for a query: by BM25, and above all by teaching what the query names.
const Ranking = (() => {
  const FIELDS = { title: 6, terms: 4, bold: 4, text: 1, code: 0.5, chapter: 1.5 };
  const KINDS = { section: 1, entry: 0.6, function: 0.6, object: 0.5, exercise: 0.5 };
  const frequency = new Map(); // the number of records that have each word
  const synonyms = new Map();
  const phrase = (text) => Words.stems(text).join(" ");

  const records = BOOK.flatMap((page) =>
    page.records.map((record) => {
      const counts = new Map();
      const fields = { ...record, chapter: page.title };
      for (const [field, weight] of Object.entries(FIELDS)) {
        for (const word of Words.stems([fields[field]].flat().join(" "))) {
          counts.set(word, (counts.get(word) ?? 0) + weight);
        }
      }
      for (const word of counts.keys()) frequency.set(word, (frequency.get(word) ?? 0) + 1);
      const terms = record.terms.map(phrase);
      if (record.kind === "entry") for (const name of terms) synonyms.set(name, terms);
      const prose = phrase(record.text.join(" "));
      return { ...record, page, counts, terms, stressed: record.bold.map(phrase), prose, heading: phrase(record.title) };
    }),
  );
  // Another program's function stands for the topics that it serves, unless the glossary has its name.
  const functions = records.filter(({ kind }) => kind === "function");
  for (const name of functions.flatMap(({ terms }) => terms).filter((term) => !synonyms.has(term))) {
    synonyms.set(name, functions.filter(({ terms }) => terms.includes(name)).map(({ heading }) => heading));
  }
  const spellings = Words.met().filter(([, stem]) => frequency.has(stem));
  const meanLength = records.reduce((sum, { prose }) => sum + prose.length, 0) / records.length;
  const headings = new Map();
  for (const { heading } of records) headings.set(heading, (headings.get(heading) ?? 0) + 1);
  const rarity = (word) => Math.log(1 + records.length / (frequency.get(word) ?? 1));
  const total = (words) => words.reduce((sum, word) => sum + rarity(word), 0);
  const contains = (text, part) => ` ${text} `.includes(` ${part} `);

  /** Prefer a chapter's own sections to reference pages, and to those that every chapter has. */
  function standing({ kind, page, heading }) {
    if (kind !== "section") return KINDS[kind];
    return headings.get(heading) > 3 ? 0.35 : page.number ? 1 : 0.7;
  }

  /** The number of letters that are missing, extra or wrong, or swapped with the next. */
  function slips(a, b) {
    const cost = [...Array(a.length + 1)].map((_, i) => [i]);
    cost[0] = [...Array(b.length + 1).keys()];
    for (let i = 1; i <= a.length; i++) {
      for (let j = 1; j <= b.length; j++) {
        const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
        const replaced = cost[i - 1][j - 1] + (a[i - 1] !== b[j - 1]);
        cost[i][j] = Math.min(cost[i - 1][j] + 1, cost[i][j - 1] + 1, replaced, swapped ? cost[i - 2][j - 2] + 1 : replaced);
      }
    }
    return cost[a.length][b.length];
  }

  /** Read a word that the book lacks as two run together, a slip, or a beginning, if it can be. */
  function respell(typed) {
    const word = phrase(typed);
    if (frequency.has(word)) return [word];
    if (word.length < 4 || word.length > 30) return [];
    const pair = [...typed]
      .map((_, i) => Words.stems(`${typed.slice(0, i)} ${typed.slice(i)}`))
      .filter((two) => two.length === 2 && two.every((half) => frequency.has(half)))
      .find((two) => records.some(({ heading, prose }) => contains(`${heading} ${prose}`, two.join(" "))));
    if (pair) return pair;
    // A slip can change a word's stem, so the comparison is with the book's words as they are spelt.
    const allowed = typed.length > 8 ? 2 : 1;
    const distance = (spelt) => (Math.abs(spelt.length - typed.length) > allowed ? Infinity : slips(typed.toLowerCase(), spelt.toLowerCase()));
    const near = spellings
      .map(([spelt, stem]) => ({ stem, away: stem.startsWith(word) ? 1 : distance(spelt) }))
      .filter(({ away }) => away <= allowed)
      .sort((a, b) => a.away - b.away || frequency.get(b.stem) - frequency.get(a.stem));
    return near.slice(0, 1).map(({ stem }) => stem);
  }

  /** The query as typed, and then with each glossary name in it replaced by its other names. */
  function readings(words) {
    const typed = words.join(" ");
    const found = [...synonyms.keys()].filter((name) => contains(typed, name));
    const longest = found.filter((name) => !found.some((other) => other !== name && contains(other, name)));
    const others = longest.flatMap((name) =>
      synonyms.get(name).map((other) => ` ${typed} `.replace(` ${name} `, ` ${other} `).trim()),
    );
    return [...new Set([typed, ...others])];
  }

  /** Score a record from 0 to about 4. A result has at least a third of the query's weight. */
  function score(record, query) {
    const words = query.split(" ");
    const share = (some) => total(some) / total(words);
    const present = words.filter((word) => record.counts.has(word));
    if (share(present) < 1 / 3) return 0;
    const damping = 2 * (0.6 + (0.4 * record.prose.length) / meanLength);
    const bm25 = present.reduce((sum, word) => {
      const count = record.counts.get(word);
      return sum + (share([word]) * count) / (count + damping);
    }, 0);
    const named = (name) => {
      if (contains(query, name)) return share(name.split(" ")) ** 2;
      return contains(name, query) ? 0.5 / share(name.split(" ")) : 0;
    };
    const teaches = Math.max(0, ...record.terms.map(named), ...record.stressed.map((b) => named(b) / 2));
    const inHeading = words.filter((word) => contains(record.heading, word));
    const titled = share(inHeading) * (0.5 + (0.5 * total(inHeading)) / total(record.heading.split(" ")));
    const quoted = words.length > 1 && contains(record.prose, query) ? 0.2 : 0;
    return standing(record) * share(present) * (bm25 + 2 * teaches + 0.8 * titled + quoted);
  }

  /** The records that match, best first and with the words to mark, and the words that none has. */
  function search(pasted) {
    // Python puts paths and lines of code before a message, and only the last message matters.
    const typed = pasted.replace(/^.*(?=\b\w+(?:Error|Warning):)/s, "");
    const given = Words.find(typed).slice(0, 12).map(({ start, end }) => typed.slice(start, end));
    const read = given.map(respell);
    const words = read.flat();
    const queries = words.length ? readings(words) : [];
    const results = records
      .map((record) => {
        const scores = queries.map((query) => score(record, query));
        const best = Math.max(0, ...scores);
        const found = queries.filter((query, i) => scores[i] === best || contains(record.prose, query));
        return { record, best, words: new Set(found.flatMap((query) => query.split(" "))) };
      })
      .filter(({ best }) => best > 0)
      .sort((a, b) => b.best - a.best);
    return { results, unknown: given.filter((_, i) => !read[i].length) };
  }

  return { search, total };
})();
