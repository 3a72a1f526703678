/* global SEARCH_INDEX, Stemmer */
// The search page: ranks the passages of the index that book/search/ writes, and quotes them.
{
  const { passages, word: WORD, spellings, stopWords } = SEARCH_INDEX;
  const scores = new Map(Object.entries(SEARCH_INDEX.scores));
  const SHOWN = 30;
  const EXCERPT = 220; // characters
  const stemmer = new Stemmer();

  const stemOf = (word) =>
    stemmer.stemWord(spellings.reduce((text, [from, to]) => text.replace(new RegExp(from), to), word));

  const wordsIn = (text) =>
    [...text.matchAll(new RegExp(WORD, "gi"))]
      .filter(([word]) => !stopWords.includes(word.toLowerCase()))
      .map(({ 0: word, index }) => ({ word, stem: stemOf(word.toLowerCase()), start: index, end: index + word.length }));

  // A word that the book lacks may be the beginning of some that it has.
  const completions = (stem) =>
    scores.has(stem) || stem.length < 3 ? [stem] : [...scores.keys()].filter((known) => known.startsWith(stem));

  const phraseOf = (text) => ` ${wordsIn(text).map(({ stem }) => stem).join(" ")} `;

  const rank = (query, terms) => {
    const found = new Map();
    for (const stems of terms) {
      for (const [number, score] of new Map(stems.flatMap((stem) => scores.get(stem) ?? []))) {
        found.set(number, [...(found.get(number) ?? []), score]);
      }
    }
    const phrase = phraseOf(query.replace(/^\(\d+\.\d+\)$/, "equation $&"));
    const merit = ([number, parts]) => {
      const [, , title, , taught, numbered] = passages[number];
      const named = title.includes(".") && `.${title}`.endsWith(`.${query}`);
      const teaches = taught.some((term) => phraseOf(term) === phrase);
      const holds = numbered.some((label) => phraseOf(label) === phrase);
      const bonus = holds ? 100 : named ? 3 : teaches ? 2 : phraseOf(title).includes(phrase) ? 1.3 : 1;
      const total = parts.reduce((sum, score) => sum + score);
      return total * (parts.length / terms.length) ** 2 * bonus;
    };
    return [...found].map((entry) => [passages[entry[0]], merit(entry)]).sort((a, b) => b[1] - a[1]);
  };

  const make = (tag, ...children) => {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  };

  // Quotes from the sentence that begins the stretch with the most of the query's words.
  const excerpt = (text, stems) => {
    const hits = wordsIn(text).filter(({ stem }) => stems.includes(stem));
    const from = (start) => hits.filter((hit) => hit.start >= start && hit.end <= start + EXCERPT);
    const variety = (start) => new Set(from(start).map(({ stem }) => stem)).size;
    const starts = hits.map(({ start }) => {
      const stop = text.lastIndexOf(". ", start);
      const sentence = stop < 0 ? 0 : stop + 2;
      return start - sentence < EXCERPT * 0.7 ? sentence : text.indexOf(" ", start - 60) + 1;
    });
    const start = starts.reduce((best, next) => (variety(next) > variety(best) ? next : best), starts[0] ?? 0);
    const end = `${text} `.indexOf(" ", Math.min(start + EXCERPT, text.length));
    const quote = make("p", start === 0 || text.startsWith(". ", start - 2) ? "" : "… ");
    let done = start;
    for (const hit of from(start)) {
      quote.append(text.slice(done, hit.start), make("mark", hit.word));
      done = hit.end;
    }
    quote.append(text.slice(done, end), end < text.length ? " …" : "");
    return quote;
  };

  const report = (query, terms, count) => {
    if (!terms.length) return "Type a word or two to look for, such as “learning rate”.";
    if (!count) return `Nothing found for “${query}”.`;
    const best = count > SHOWN ? ` These are the best ${SHOWN}.` : "";
    const lacking = wordsIn(query).filter(({ stem }) => !completions(stem).some((known) => scores.has(known)));
    const note = lacking.map(({ word }) => ` None has “${word}”.`).join("");
    return `${count} ${count === 1 ? "passage" : "passages"} found.${note}${best}`;
  };

  const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const terms = [...new Set(wordsIn(query).map(({ stem }) => stem))].map(completions);
  const results = rank(query, terms);
  for (const [[address, page, title, prose]] of results.slice(0, SHOWN)) {
    const link = Object.assign(make("a", title), { href: address });
    const item = make("li", link, make("small", page === title ? "" : page), excerpt(prose, terms.flat()));
    document.querySelector("#search-results ol").append(item);
  }
  document.querySelector("#search-results [role=status]").textContent = report(query, terms, results.length);
  const field = document.querySelector(".bd-search-container input");
  field.value = query;
  // With results to read, a phone's keyboard would only cover them.
  if (!query) field.focus();
}
