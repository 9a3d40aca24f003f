// Finding nodes by name, whatever the case, spacing, accents and punctuation.

import { about } from "./about.js";
import { lazy } from "./blocks.js";
import { ids, titles } from "./nodes.js";

/**
 * Unicode normalisation does not decompose these letters, but people type them as plain ones.
 * @type {Record<string, string>}
 */
const PLAIN = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  đ: "d",
  ð: "d",
  ł: "l",
  ı: "i",
  þ: "th",
  ς: "σ",
};
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
const ALREADY_FOLDED = /^[a-z0-9]*$/;
const ASCII = /^[ -~]*$/;
// The modifier letters from U+02B9 to U+02BF are used as apostrophes, so they are ignored too.
const ACCENTS = /[\p{M}\u02b9-\u02bf]/gu;
const GAP = String.raw`[^\p{L}\p{N}]`;
const GAPS = new RegExp(GAP, "gu");
// A pattern has one of these after each letter, where all of Unicode would be slow to compile.
const COMMON_GAP = "[ -/:-@[-`{-~\\u2010-\\u205e\\u3001\\u30fb]";
// Unlike punctuation, these tell names apart, as in "C", "C#" and "C++".
const SIGN = String.raw`[\p{Sm}\p{Sc}\p{So}#%&*@]`;
const SIGNS = new RegExp(`${SIGN}+`, "gu");
// What follows one of these only qualifies a name, as in "Paris, Texas" or "bank.n.01".
const QUALIFIER = String.raw`\s*[.,:;([/|]`;

/**
 * Returns a text in lower case and without accents.
 * @param {string} text
 */
function plain(text) {
  if (ASCII.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(ACCENTS, "");
  return bare.replace(SPECIAL, (letter) => PLAIN[letter]);
}

/** @param {string} text */
function folded(text) {
  return ALREADY_FOLDED.test(text) ? text : plain(text).replace(GAPS, "");
}

const columns = lazy(() =>
  (about.titled ? [titles(), ids()] : [ids()]).map((names) => ({ names, keys: names.map(folded) })),
);

/**
 * Returns the ways in which a plain name can hold some letters and digits, from best to worst.
 * @param {string} letters They need no escaping.
 * @param {boolean} signed Whether the query has signs. If not, "C#" is not the whole of "c".
 */
function patternsFor(letters, signed) {
  const body = [...letters].join(`${COMMON_GAP}*`);
  const filler = signed ? GAP : `(?:(?!${SIGN})${GAP})`;
  const end = String.raw`(?![\p{L}\p{N}])`;
  return [
    `^${filler}*${body}${filler}*$`,
    `^${filler}*${body}${signed ? `${SIGN}*` : ""}${QUALIFIER}`,
    `^${GAP}*${body}${end}`,
    `${GAP}${body}${end}`,
    `^${GAP}*${body}`,
    `${GAP}${body}`,
    body,
  ].map((source) => new RegExp(source, "u"));
}

/**
 * Returns a function that gives a name's rank, which is 0 at best and infinite for no match.
 * @param {string} query
 * @returns {(name: string, key: string) => number}
 */
function rankerFor(query) {
  const typed = query.trim();
  const spelled = plain(typed);
  const letters = folded(typed);
  const words = typed.split(/[\s,_]+/).map(folded);
  const signs = spelled.match(SIGNS) ?? [];
  // Nothing is left of a query such as "++" once it is folded.
  const patterns = letters ? patternsFor(letters, signs.length > 0) : [];
  return (name, key) => {
    if (name === query || name === typed) return 0;
    const matches = letters ? words.every((word) => key.includes(word)) : name.includes(typed);
    if (!matches) return Infinity;
    const text = plain(name);
    if (text === spelled) return 1;
    const found = patterns.findIndex((pattern) => pattern.test(text));
    // If no pattern fits, the words come in another order.
    const rank = 2 + (found < 0 ? patterns.length : found);
    return signs.every((sign) => text.includes(sign)) ? rank : rank + patterns.length + 1;
  };
}

/**
 * Returns the nodes that match: the closest matches first, and among equals the most important.
 * @param {string} query
 */
export function matchesOf(query) {
  if (!query.trim()) return [];
  const rankOf = rankerFor(query);
  const searched = columns();
  /** @type {number[][]} */
  const byRank = [];
  for (let node = 0; node < about.total; node++) {
    let best = Infinity;
    for (const { names, keys } of searched) best = Math.min(best, rankOf(names[node], keys[node]));
    if (best === Infinity) continue;
    byRank[best] ??= [];
    byRank[best].push(node);
  }
  return byRank.flat();
}
