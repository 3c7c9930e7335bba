// One word, opened: its sounds, its N-best and its tips.

import { bar, element, gradeLabel } from "./dom.js";
import { play } from "./sound.js";

const NONE = "–";
const GOOD = "Keep saying it this way.";
const NEARLY = "No one sound stands out. Replay the word, then say it again slowly.";

export class Detail {
  constructor(node, symbols) {
    Object.assign(this, { node, symbols });
  }

  show(words, recording) {
    const invitation = element("p", { class: "invitation" },
      element("b", { "aria-hidden": true }, "/wɝd/"),
      "After reading, choose a word to see its sounds and hear it again.");
    const articles = words.map((word) => this.article(word, recording));
    this.node.replaceChildren(...(articles.length ? articles : [invitation]));
  }

  ipa(phone) {
    if (phone === "-") return NONE;
    return this.symbols[phone] ?? this.symbols[phone.replace(/\d/, "")] ?? phone;
  }

  article(word, recording) {
    const title = element("div", {}, element("h2", {}, word.text), gradeLabel(word.grade));
    const heading = element("div", { class: "heading" }, title);
    if (!word.grade) return element("article", {}, heading, note("This word was not heard."));
    const replay = element("button", { onclick: () => play(recording, word.start, word.end) },
      "Replay");
    replay.disabled = !recording;
    heading.append(replay);
    const tips = word.feedback.map(({ message, tip }) =>
      element("p", { class: "tip" }, element("strong", {}, message), tip));
    return element("article", {},
      heading,
      this.sounds(word),
      word.guessed ? note("The dictionary lacks this word, so its sounds are a guess.") : "",
      element("h3", {}, "What it sounded like"),
      element("ol", { class: "nbest" }, ...word.nbest.map((each) => this.hypothesis(each))),
      element("h3", {}, "Tip"),
      ...(tips.length ? tips : [element("p", { class: "tip" }, word.grade > 1 ? NEARLY : GOOD)]));
  }

  sounds({ phones, insertions }) {
    const columns = phones.map((phone) => ({
      cells: [this.ipa(phone.expected), this.ipa(phone.heard), Math.round(phone.score)],
      wrong: phone.mispronounced,
    }));
    for (const { index, heard } of [...insertions].sort((a, b) => b.index - a.index)) {
      columns.splice(index, 0, { cells: [NONE, this.ipa(heard), ""], wrong: true });
    }
    const rows = ["Expected", "Heard", "Score"].map((name, row) => element("tr", {},
      element("th", { scope: "row" }, name),
      ...columns.map(({ cells, wrong }) =>
        element("td", wrong && name === "Heard" ? { class: "wrong" } : {}, cells[row]))));
    return element("div", { class: "sounds" }, element("table", {}, ...rows));
  }

  hypothesis({ phones, probability }) {
    return element("li", {},
      element("span", {}, `/${phones.map((phone) => this.ipa(phone)).join("")}/`),
      bar(probability),
      element("span", {}, probability < 0.005 ? "<1%" : `${Math.round(100 * probability)}%`));
  }
}

const note = (text) => element("p", { class: "note" }, text);
