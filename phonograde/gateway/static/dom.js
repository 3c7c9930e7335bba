// Small helpers for building the page. Strings become text nodes, never markup.

const GRADES = ["omitted", "native-like", "minor", "moderate", "major"];

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const gradeName = (grade = 0) => GRADES[grade];

export const gradeLabel = (grade = 0) =>
  element("span", { class: "grade", "data-grade": grade }, gradeName(grade));

// A bar that repeats a number written next to it.
export const bar = (share) => element("meter", { value: share, "aria-hidden": true });
