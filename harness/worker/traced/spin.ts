// A program that waits by trying again without a pause. Each time round is then like a wake-up.

const LONGEST_ROUND = 8;
/** A large program may well look at one file a dozen times in a row. */
const ROUNDS = { withClaim: 3, looking: 24 };
/** Reading or writing a long file goes round too, and gets somewhere. */
const TRANSFER = /^(read|write|list) .* ok$/;
const FAILED_CLAIM = /^(mkdir|link|symlink|rename|lock|open) .* E(EXIST|AGAIN|ACCES|NOTEMPTY)$/;

export class SpinDetector {
  private steps: string[] = [];

  /** `step` is the call's op, subject and result. True if it completes yet another round of the same. */
  note(step: string): boolean {
    if (this.steps.push(step) > LONGEST_ROUND * ROUNDS.looking) this.steps.shift();
    for (let length = 1; length <= LONGEST_ROUND; length++) {
      if (this.steps.at(-1 - length) !== step) continue;
      const round = this.steps.slice(-length);
      const count = length * (round.some((one) => FAILED_CLAIM.test(one)) ? ROUNDS.withClaim : ROUNDS.looking);
      const repeats =
        this.steps.length >= count && this.steps.slice(-count).every((one, at) => one === round[at % length]);
      if (!repeats || round.every((one) => TRANSFER.test(one))) continue;
      this.steps.length -= length;
      return true;
    }
    return false;
  }

  reset(): void {
    this.steps = [];
  }
}
