import type { Session } from '../session.ts';

/** A part of an experiment that must run inside the worker. */
export type Task<Input = never> = (session: Session, input: Input) => unknown;

export const TASKS: Record<string, Task> = {};
