// The prompt, with its words marked as they are graded.

import { element, gradeName } from "./dom.js";

export class Passage {
  constructor(node, onChoose) {
    Object.assign(this, { node, onChoose });
  }

  show(text) {
    this.characters = [...text]; // offsets count code points, and JavaScript's strings do not
    this.words = [];
    this.chosen = null;
    this.draw();
  }

  // A later word with the same index replaces the earlier one.
  update(words) {
    for (const word of words) this.words[word.index] = word;
    this.draw();
  }

  finish(words) {
    this.words = words;
    this.draw();
  }

  // The words that come from one piece of the prompt: "$5" has two.
  wordsAt(start) {
    return this.words.filter((word) => word.text_start === start);
  }

  // A word as a prompt of its own, keeping any pronunciation that the author gave it.
  promptFor(word) {
    const after = this.characters.slice(word.text_end).join("");
    const around = this.characters[word.text_start - 1] + after[0];
    const phones = word.phones.map((phone) => phone.expected).join(" ");
    return /^\.?\{/.test(after) || around === "//" ? `word{${phones}}` : word.text;
  }

  choose(start) {
    this.chosen = start;
    this.draw();
  }

  focus(start) {
    this.node.querySelector(`[data-start="${start}"]`)?.focus();
  }

  draw() {
    const focused = this.node.querySelector(":focus")?.dataset.start;
    const parts = [];
    const worst = new Map(); // of the words at each start
    this.words.forEach(({ text_start: start, grade = 0 }) =>
      worst.set(start, Math.max(worst.get(start) ?? 0, grade)));
    let reached = 0;
    for (const word of this.words.filter(Boolean)) {
      if (word.text_start < reached) continue;
      parts.push(this.slice(reached, word.text_start), this.mark(word, worst.get(word.text_start)));
      reached = word.text_end;
    }
    this.node.replaceChildren(...parts, this.slice(reached));
    if (focused) this.focus(focused);
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  mark({ text_start: start, text_end: end }, grade) {
    const text = this.slice(start, end);
    return element("span", {
      class: "word",
      role: "button",
      tabindex: 0,
      "aria-label": `${text}: ${gradeName(grade)}`,
      "aria-expanded": start === this.chosen,
      "aria-controls": "detail",
      "data-grade": grade,
      "data-start": start,
      onclick: () => this.onChoose(start),
      onkeydown: (event) => {
        if (event.key === "ArrowRight") event.target.nextElementSibling?.focus();
        if (event.key === "ArrowLeft") event.target.previousElementSibling?.focus();
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        this.onChoose(start);
      },
    }, text);
  }
}
