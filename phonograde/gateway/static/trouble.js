// Whatever ends a take without grades, in a learner's words.

const TITLES = {
  STATUS_NO_SPEECH: "Nothing was heard",
  STATUS_OFF_PROMPT: "That was not the prompt",
  STATUS_UNUSABLE_AUDIO: "The recording cannot be graded",
  400: "That could not be used",
  401: "Access is needed",
  403: "Access was refused",
  413: "The recording is too long",
  429: "The server is busy",
};

export class Trouble extends Error {
  constructor(title, advice, status) {
    super(advice);
    Object.assign(this, { title, status });
  }

  // From a result that has no grades, or from the gateway's `error`.
  static from({ status, message }) {
    const sentence = message.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
    return new Trouble(TITLES[status] ?? "The server cannot grade just now", sentence, status);
  }

  static lost() {
    return new Trouble("The connection was lost", "Check your network, then try again.");
  }
}
