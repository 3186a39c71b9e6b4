import { quoteCommand } from './shell.ts';

/** Up to the last `@` before the next URL of a list, since people do not always escape their passwords. */
const CREDENTIALS = /(:\/\/|url=(?!\s*\w+:\/\/))(?:[^\s/:]*:(?:(?!,\s*\w+:\/\/).)*|[^\s/:,]+)@/gi;
const PASSWORD_SETTING = /(password=)[^&\n]*/gi;

/** Hides the credentials of URLs, and whatever follows `password=`. */
export function hideSecrets(text: string): string {
  return text.replace(CREDENTIALS, '$1***@').replace(PASSWORD_SETTING, '$1***');
}

/** A variable, a comparison, no value, or a call, which may go on in the next line. */
const EXPRESSION =
  /["`]?\$|[=>]|f["']\{|(?:None|null|undefined)\b|[\w.?]*(?:\benv(?:iron)?[.[?]|\((?:["'`]|[^\s)]*(?:\)(?!\w)|,)|\s*$))/;
const QUOTED = /(?<prefix>[bfru]{0,2})(?<quote>"{3}|'{3}|["'`])(?:\\.|(?!\k<quote>)[^\\])*\k<quote>/;
const BARE = /[^\s"'`;&]*[^\s"'`;&,)]/;
const PASSWORD_IN_CODE = new RegExp(`(password=)(?!${EXPRESSION.source})(?:${QUOTED.source}|${BARE.source})`, 'gi');

/** The same for a program, which is still to run: only a value that is written out goes, and not the rest of its line. */
export function hideSecretsInCode(text: string): string {
  return text.replace(CREDENTIALS, '$1***@').replace(PASSWORD_IN_CODE, '$1$<prefix>$<quote>***$<quote>');
}

/** As they would be typed. Undefined if there are none. */
export function formatOptions(options: Record<string, string> = {}): string | undefined {
  return quoteCommand(Object.entries(hideSecretOptions(options)).map((pair) => pair.join('='))) || undefined;
}

export function hideSecretOptions(options: Record<string, string>): Record<string, string> {
  const hide = (key: string, value: string): string => {
    const label = `${/\w*$/.exec(key)?.[0]}=`;
    return hideSecrets(label + value).slice(label.length);
  };
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [key, hide(key, value)]));
}
