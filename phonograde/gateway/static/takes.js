// A take goes to the gateway, live or as a file. Either way it gives a result and the recording.

import { decode, level, openMicrophone } from "./sound.js";
import { Trouble } from "./trouble.js";

// A dead network does not close a socket for minutes. These show it sooner.
const UNSENT_SECONDS = 10;
const RESULT_SECONDS = 30;

function graded(result, recording) {
  if (result.status !== "STATUS_OK") throw Trouble.from(result);
  return { result, recording };
}

// `on.listening` is given a function that ends the take early.
export async function speak({ text, pack, token }, on) {
  const microphone = await openMicrophone();
  const socket = new WebSocket(new URL("v1/stream", location.href).href.replace(/^http/, "ws"));
  const config = { text, rules: { l1: pack }, sample_rate: microphone.rate, end_of_speech: true };
  let timer;
  try {
    const result = await new Promise((resolve, reject) => {
      const lose = () => reject(Trouble.lost());
      timer = setTimeout(lose, 1000 * UNSENT_SECONDS);
      socket.onclose = lose;
      socket.onopen = () => {
        clearTimeout(timer);
        socket.send(JSON.stringify({ config, token }));
        on.listening(microphone.finish);
        microphone.listen((block) => {
          if (socket.readyState !== WebSocket.OPEN) return;
          if (socket.bufferedAmount > 2 * microphone.rate * UNSENT_SECONDS) return lose();
          socket.send(block ?? JSON.stringify({ end: true }));
          if (block) return on.level(level(block));
          timer = setTimeout(lose, 1000 * RESULT_SECONDS);
          on.grading();
        });
      };
      socket.onmessage = ({ data }) => {
        const event = JSON.parse(data);
        if (event.word) on.word(event.word);
        if (event.end_of_speech) microphone.finish();
        if (event.result) resolve(event.result);
        if (event.error) reject(Trouble.from(event.error));
      };
    });
    return graded(result, microphone.recording());
  } finally {
    clearTimeout(timer);
    microphone.finish();
    socket.close();
  }
}

export async function upload({ text, pack, token }, file) {
  const body = new FormData();
  // Forms send a line break as CR LF, which would shift the words' offsets.
  body.set("text", text.replace(/[\r\n]/g, " "));
  body.set("l1", pack);
  body.set("audio", file);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const answer = await fetch("v1/assess", { method: "POST", body, headers })
    .then((response) => response.json())
    .catch(() => Promise.reject(Trouble.lost()));
  if (answer.error) throw Trouble.from(answer.error);
  return graded(answer, await decode(file));
}
