// Choosing what to read: a lesson's prompt or your own, and a rule pack.

import { byId, element } from "./dom.js";

const OWN = { title: "Your own text", goal: "Type a prompt, then read it aloud" };

// `onChange` is given the prompt, now and whenever it changes.
export function offerLessons(lessons, packs, onChange) {
  let lesson, place;
  const buttons = new Map([...lessons, OWN].map((each) =>
    [each, element("button", { onclick: () => open(each) }, each.title)]));

  function open(chosen) {
    lesson = chosen;
    for (const [each, button] of buttons) button.setAttribute("aria-pressed", each === lesson);
    byId("goal").textContent = lesson.goal;
    byId("pack").value = lesson.pack ?? byId("pack").value;
    byId("own").hidden = lesson !== OWN;
    byId("pager").hidden = lesson === OWN;
    if (lesson !== OWN) return turnTo(0);
    byId("own").focus();
    onChange(byId("own").value);
  }

  function turnTo(number) {
    const count = lesson.prompts.length;
    place = (number + count) % count;
    byId("place").textContent = `${place + 1} of ${count}`;
    onChange(lesson.prompts[place]);
  }

  const label = (pack) => (pack === "default" ? "Any" : pack[0].toUpperCase() + pack.slice(1));
  byId("pack").append(...packs.map((pack) => new Option(label(pack), pack)));
  byId("lessons").append(...buttons.values());
  byId("previous").onclick = () => turnTo(place - 1);
  byId("next").onclick = () => turnTo(place + 1);
  byId("own").oninput = () => onChange(byId("own").value);
  open(lessons[0]);
}
