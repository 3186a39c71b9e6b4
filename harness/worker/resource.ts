// What the lock protects: a counter that holders read, and then write back plus one.
//
// It is a log of numbered records, each a symbolic link whose target is the record. Creating a link is atomic and fails
// if the number is taken, so checking a token and writing are one step. Reads are logged too: a reader then learns the
// true end of the log from the server, and no cache can make a correct lock seem to lose an update.
import { lstatSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import type { ResourceWrite } from '../history/events.ts';
import { codeOf } from '../support/errors.ts';
import { resourceFolder } from './paths.ts';

interface LogRecord {
  value: number;
  /** The highest token that has been accepted. */
  fence?: number;
  /** On a write: the writer's token, or null if it had none. */
  wrote?: number | null;
  /** Tells a record from another's that says the same. */
  by?: string;
}

/** A holder's claim to the resource. With `fenced`, it is refused once a higher token has been seen. */
export interface Access {
  token: number | undefined;
  fenced: boolean;
}

export class Resource {
  private readonly folder: string;
  private readonly id: string;
  /** The number of a record that exists, or 0. */
  private known = 0;

  constructor(dir: string, id: string) {
    this.folder = resourceFolder(dir);
    this.id = id;
  }

  /** Undefined if refused. */
  read(access: Access): number | undefined {
    return this.append(access, ({ value }) => ({ value }))?.value;
  }

  /** False if refused. */
  write(access: Access, value: number): boolean {
    return this.append(access, () => ({ value, wrote: access.token ?? null })) !== undefined;
  }

  /** Every accepted write, in the resource's own order. */
  audit(): ResourceWrite[] {
    this.read({ token: undefined, fenced: false });
    const records = Array.from({ length: this.known }, (_, index) => this.load(index + 1));
    return records.flatMap(({ value, wrote }) => (wrote === undefined ? [] : [{ value, token: wrote ?? undefined }]));
  }

  private append({ token, fenced }: Access, derive: (last: LogRecord) => LogRecord): LogRecord | undefined {
    if (this.known === 0) mkdirSync(this.folder, { recursive: true });
    for (;;) {
      this.skipAhead();
      const last = this.load(this.known);
      const checked = fenced && token !== undefined;
      if (checked && last.fence !== undefined && last.fence > token) return undefined;
      const record = { ...derive(last), fence: checked ? token : last.fence, by: this.id };
      const path = `${this.folder}/${++this.known}`;
      try {
        symlinkSync(JSON.stringify(record), path);
        return record;
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
        if (this.load(this.known).by === this.id) return record; // a request that was sent twice
      }
    }
  }

  /** Finds the end of the log in few calls. A stale answer costs only another try. */
  private skipAhead(): void {
    const exists = (number: number): boolean => !!lstatSync(`${this.folder}/${number}`, { throwIfNoEntry: false });
    let stride = 1;
    for (; exists(this.known + stride); stride *= 2) this.known += stride;
    for (stride >>= 1; stride > 0; stride >>= 1) if (exists(this.known + stride)) this.known += stride;
  }

  private load(number: number): LogRecord {
    return number === 0 ? { value: 0 } : JSON.parse(readlinkSync(`${this.folder}/${number}`));
  }
}
