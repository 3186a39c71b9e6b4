// Shares out the cores among schedules. While one is spare, the kernel places them better.
import type { Seat } from '../../worker/node/stepping/protocol.ts';

export class Seats {
  private readonly cores: number;
  private readonly taken = new Set<number>();

  constructor(cores: number) {
    this.cores = cores;
  }

  async during<T>(run: (seat: Seat | undefined) => Promise<T>): Promise<T> {
    const { cores, taken } = this;
    let index = 0;
    while (taken.has(index)) index++;
    taken.add(index);
    try {
      return await run(taken.size === cores && index < cores ? { index, of: cores } : undefined);
    } finally {
      taken.delete(index);
    }
  }
}
