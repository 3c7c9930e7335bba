// The end of a take: its scores, and the three things most worth fixing.

import { bar, byId, element, gradeLabel } from "./dom.js";

const SCORES = ["total", "accuracy", "fluency", "prosody", "completeness"];
const FIXES = 3;

// Feedback comes most severe first. Each word has one turn before any has a second.
function worthFixing(feedback) {
  const seen = new Set();
  const first = [], later = [];
  for (const remark of feedback) {
    if (seen.has(remark.message)) continue;
    (seen.has(remark.word_index) ? later : first).push(remark);
    seen.add(remark.message).add(remark.word_index);
  }
  return [...first, ...later].slice(0, FIXES);
}

// `onRetry` is given the word, its button and a place for the outcome.
export function showSummary({ scores, words, feedback }, onRetry) {
  byId("scores").replaceChildren(...SCORES.filter((name) => name in scores).map((name) =>
    element("div", {},
      element("dt", {}, name),
      element("dd", {}, element("b", {}, Math.round(scores[name])), bar(scores[name] / 100)))));
  const fixes = worthFixing(feedback).map(({ word_index, message, tip }) => {
    const word = words[word_index];
    const outcome = element("p", { class: "outcome", role: "status" });
    const button = element("button", { onclick: () => onRetry(word, button, outcome) },
      "Try again");
    const advice = element("div", {},
      element("strong", {}, message), " ", gradeLabel(word.grade), element("p", {}, tip), outcome);
    return element("li", {}, advice, button);
  });
  byId("fixes").replaceChildren(...fixes);
  byId("verdict").textContent = fixes.length
    ? "Most worth fixing"
    : "Nothing to fix in the words that you read.";
  byId("summary").hidden = false;
}
