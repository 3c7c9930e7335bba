// Runs on the audio thread: posts the microphone as 16-bit PCM, 100 ms at a time.

class Capture extends AudioWorkletProcessor {
  block = new Int16Array(Math.round(sampleRate / 10));
  filled = 0;

  constructor() {
    super();
    // Asked to finish, it posts what it holds and then null.
    this.port.onmessage = () => {
      this.port.postMessage(this.block.slice(0, this.filled));
      this.port.postMessage(null);
      this.finished = true;
    };
  }

  process([[samples = []]]) {
    if (this.finished) return false;
    for (const sample of samples) {
      this.block[this.filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
