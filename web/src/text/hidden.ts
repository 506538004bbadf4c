// Finds the characters that would let text look like something else.

/** In what may run or be written: all that is invisible, reorders text, or passes for a space. */
export const IN_CODE = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** In prose, where joiners and variation selectors spell emoji and many scripts. */
export const IN_PROSE = /((?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}])/u;

const NAMES: Record<string, string> = { "\x00": "NUL", "\x07": "BEL", "\b": "BS", "\r": "CR", "\x1b": "ESC" };

export function nameOf(character: string): string {
  return NAMES[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** For where no element can go: titles, options and labels. */
export function spelled(text: string, hidden = IN_PROSE): string {
  return text.replace(new RegExp(hidden, "gu"), (character) => `‹${nameOf(character)}›`);
}

/** A command's output less its colours, and with only the last state of a progress bar. Other escapes stay on show. */
export function settledOutput(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it matches terminal escapes.
  const lines = output.replace(/\x1b\[[\d;]*[mK]/g, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
