import type { Writable } from 'node:stream';

/** Writes to `output`, but never more than `size` bytes ahead of what the other end says that it has read. */
export class Window {
  private readonly output: Writable;
  private room: number;
  private waiting: Buffer = Buffer.alloc(0);

  constructor(output: Writable, size: number) {
    this.output = output;
    this.room = size;
  }

  write(text: string): void {
    this.waiting = Buffer.concat([this.waiting, Buffer.from(text)]);
    this.widen(0);
  }

  widen(bytesRead: number): void {
    this.room += bytesRead;
    const count = Math.min(this.room, this.waiting.length);
    if (count === 0) return;
    this.output.write(this.waiting.subarray(0, count));
    this.waiting = this.waiting.subarray(count);
    this.room -= count;
  }
}
