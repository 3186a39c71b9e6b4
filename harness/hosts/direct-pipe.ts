// Reads and writes a child's pipe without Node's streams, which are a tenth of the runner's work in a search. A socket's
// handle is no public interface, so where there is none with a descriptor, as on Windows, the streams do the work.
import { writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { StringDecoder } from 'node:string_decoder';

type Pipe = Socket & { _handle?: { fd?: number } | null };

/** Each read is decoded before the next begins, so one serves all pipes. */
const buffer = Buffer.allocUnsafe(64 * 1024);

function descriptorOf({ _handle }: Pipe): number {
  return _handle?.fd ?? -1;
}

/** Call before anything has been read. Gives the socket that takes the place of `pipe`. */
export function readDirectly(pipe: Pipe, onText: (text: string) => void): Socket {
  if (descriptorOf(pipe) < 0) return pipe.setEncoding('utf8').on('data', onText);
  const decoder = new StringDecoder();
  const callback = (count: number): void => onText(decoder.write(buffer.subarray(0, count)));
  const handle = pipe._handle;
  pipe._handle = null;
  pipe.destroy();
  return new Socket({ handle, onread: { buffer, callback } } as SocketConstructorOpts);
}

/** Never blocks: what does not fit is left to the stream, and so is all that follows until that has been sent. */
export function writeDirectly(pipe: Pipe, text: string): void {
  const fd = descriptorOf(pipe);
  let written = 0;
  try {
    if (fd >= 0 && pipe.writableLength === 0) written = writeSync(fd, text);
  } catch {
    // The stream waits for room, or meets the same error and reports it.
  }
  if (written < Buffer.byteLength(text)) pipe.write(Buffer.from(text).subarray(written));
}
