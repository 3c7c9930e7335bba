// The tutor: joins the controls to takes, and takes to what is shown.

import { Detail } from "./detail.js";
import { byId, element, gradeLabel } from "./dom.js";
import { offerLessons } from "./lessons.js";
import { Passage } from "./passage.js";
import { showSummary } from "./summary.js";
import { speak, upload } from "./takes.js";
import { Trouble } from "./trouble.js";

const [settings, lessons] = await Promise.all(["settings", "lessons.json"].map(
  async (name) => (await fetch(new URL(name, import.meta.url))).json()));
const detail = new Detail(byId("detail"), settings.ipa);
const passage = new Passage(byId("passage"), (start) => {
  choose(start);
  byId("detail").focus();
});
let prompt, recording, token;
let busy = false;
let stop = null; // ends the take in progress

const request = (text) => ({ text, token, pack: byId("pack").value });
const say = (status) => (byId("status").textContent = status);

function choose(start) {
  passage.choose(start);
  detail.show(passage.wordsAt(start), recording);
}

function reset(text) {
  prompt = text;
  recording = null;
  passage.show(text);
  choose(null);
  byId("summary").hidden = true;
  byId("trouble").replaceChildren();
  say("Read the text aloud. Each word is graded as you say it.");
}

// Runs one take at a time. Its button stays enabled, so that it keeps the keyboard's focus.
async function attempt(button, troubles, work) {
  if (busy) return stop?.();
  const others = [...document.querySelectorAll("button, select, textarea")]
    .filter((control) => control !== button && !control.disabled);
  const label = button.textContent;
  busy = true;
  others.forEach((control) => (control.disabled = true));
  try {
    await work();
  } catch (trouble) {
    if (!(trouble instanceof Trouble)) throw trouble;
    troubles.replaceChildren(element("strong", {}, trouble.title, "."), " ", trouble.message);
    if (trouble.status === 401) useToken(null);
  } finally {
    [busy, stop] = [false, null];
    others.forEach((control) => (control.disabled = false));
    button.textContent = label;
    button.classList.remove("recording");
    byId("level").value = 0;
  }
}

function listen(text, button, tell, word) {
  tell("Opening the microphone…");
  return speak(request(text), {
    word,
    level: (level) => (byId("level").value = level),
    grading: () => tell("Grading…"),
    listening(finish) {
      stop = finish;
      button.textContent = "Stop";
      button.classList.add("recording");
      tell(text === prompt ? "Listening…" : "Listening: say just this word.");
    },
  });
}

function assess(button, take) {
  return attempt(button, byId("trouble"), async () => {
    reset(prompt);
    let result;
    try {
      if (!prompt.trim()) throw new Trouble("There is nothing to read", "Type a prompt first.");
      ({ result, recording } = await take());
    } catch (trouble) {
      reset(prompt); // the live grades of a failed take mean nothing
      say("");
      throw trouble;
    }
    passage.finish(result.words);
    showSummary(result, retry);
    choose(passage.chosen ?? result.words[result.feedback[0]?.word_index]?.text_start);
    say(`You scored ${Math.round(result.scores.total)} of 100. Choose any word to see its sounds.`);
  });
}

function retry(word, button, outcome) {
  return attempt(button, outcome, async () => {
    const tell = (status) => (outcome.textContent = status);
    const { result } = await listen(passage.promptFor(word), button, tell, () => {});
    const grade = Math.max(...result.words.map((each) => each.grade ?? 0));
    const remark = result.feedback[0]?.message.replace(/^.*?:/, "") ?? "";
    outcome.replaceChildren("This time:", gradeLabel(grade), remark && ` –${remark}`);
  });
}

function useToken(value) {
  token = value;
  byId("access").hidden = !settings.needs_token || Boolean(token);
}

// A fragment reaches no server's log. It is taken out of the history too.
function takeTokenFromLink() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", location.pathname);
  useToken(linked ?? token);
}

byId("record").onclick = ({ target }) =>
  assess(target, () => listen(prompt, target, say, (word) => passage.update([word])));
byId("upload").onclick = () => busy || byId("file").click();
byId("file").onchange = ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  assess(byId("upload"), () => {
    say("Grading…");
    return upload(request(prompt), file);
  });
  target.value = ""; // so that the same file can be chosen again
};
byId("detail").onkeydown = ({ key }) => {
  if (key === "Escape") passage.focus(passage.chosen);
};
byId("access").onsubmit = (event) => {
  event.preventDefault();
  useToken(byId("token").value.trim());
  event.target.reset();
};
addEventListener("hashchange", takeTokenFromLink);

byId("legend").append(...[1, 2, 3, 4, 0].map((grade) => element("li", {}, gradeLabel(grade))));
takeTokenFromLink();
offerLessons(lessons, settings.packs, reset);
