/** Below it, a number in a file's name is as likely to be a count, a size or a user's id as a pid. */
export const FIRST_DISTINCT_PID = 1100;
