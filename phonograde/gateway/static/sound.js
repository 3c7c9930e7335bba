// The microphone and the loudspeaker.

import { Trouble } from "./trouble.js";

const WORKLET = new URL("capture.js", import.meta.url);
const MAX_RATE = 48000; // the recognizer's
const QUIET_DECIBELS = 60;
const MARGIN_SECONDS = 0.05;
// A browser's clean-up for calls blurs the consonants that are being graded.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

let context, loaded, playing;

function audioContext() {
  context ??= new AudioContext();
  if (context.sampleRate > MAX_RATE) {
    context.close();
    context = new AudioContext({ sampleRate: MAX_RATE });
  }
  context.resume();
  return context;
}

async function permission() {
  if (!navigator.mediaDevices) {
    throw new Trouble("The microphone needs HTTPS", "Use an https address, or upload a recording.");
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: RAW });
  } catch (error) {
    const [title, advice] = error.name === "NotAllowedError"
      ? ["The microphone is blocked", "Allow it in the browser's settings for this site"]
      : ["No microphone could be opened", "Connect one and close other apps that use it"];
    throw new Trouble(title, `${advice}, or upload a recording.`);
  }
}

// `listen` is given each block of PCM, and then null after `finish`.
export async function openMicrophone() {
  playing?.stop();
  const context = audioContext(); // first, while the click still counts as a gesture
  const stream = await permission();
  const release = () => stream.getTracks().forEach((track) => track.stop());
  loaded ||= await context.audioWorklet.addModule(WORKLET).then(() => true, () => false);
  if (!loaded) {
    release();
    throw Trouble.lost();
  }
  const source = context.createMediaStreamSource(stream);
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  const blocks = [];
  const finish = () => {
    capture.port.postMessage("finish");
    source.disconnect();
    release();
  };
  stream.getTracks()[0].onended = finish; // unplugged
  source.connect(capture);
  return {
    rate: context.sampleRate,
    finish,
    listen(listener) {
      capture.port.onmessage = ({ data }) => {
        if (data) blocks.push(data);
        listener(data);
      };
    },
    recording() {
      const length = blocks.reduce((sum, block) => sum + block.length, 1);
      const buffer = context.createBuffer(1, length, context.sampleRate);
      const samples = buffer.getChannelData(0);
      let filled = 0;
      for (const block of blocks) for (const sample of block) samples[filled++] = sample / 32768;
      return buffer;
    },
  };
}

// From 0 to 1, on a scale of decibels.
export function level(block) {
  const power = block.reduce((sum, sample) => sum + (sample / 32768) ** 2, 0) / (block.length || 1);
  return Math.max(0, 1 + (10 * Math.log10(power)) / QUIET_DECIBELS);
}

// Null for a format that the server reads and this browser does not.
export async function decode(file) {
  return audioContext().decodeAudioData(await file.arrayBuffer()).catch(() => null);
}

export function play(recording, start, end) {
  playing?.stop();
  playing = new AudioBufferSourceNode(audioContext(), { buffer: recording });
  playing.connect(context.destination);
  const from = Math.max(start - MARGIN_SECONDS, 0);
  playing.start(0, from, end + MARGIN_SECONDS - from);
}
