/** What slow work before the first trial is given, such as building a guest or starting a server. */
export interface Preparation {
  /** For a line about what is taking the time. */
  notify(message: string): void;
  signal: AbortSignal;
}
