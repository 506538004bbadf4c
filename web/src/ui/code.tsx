// Code and output. Long lines wrap, so that nothing can hide off to the side.

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted } from "../text/format";
import { settledOutput } from "../text/hidden";
import { type Piece, piecesOf } from "../text/syntax";
import { code, prose } from "../text/visible";
import { CopyButton } from "./button";

const MOST_COLOURED = 50_000;
const OUTPUT_LINES = 14;
const MORE_LINES = 5000;
const CHARACTERS_PER_LINE = 220;

export function coloured(pieces: Piece[]): ComponentChildren {
  return pieces.map(({ text, kind }) => (kind ? <span class={`syntax-${kind}`}>{code(text)}</span> : code(text)));
}

export function CodeBlock({
  text,
  language = "",
  isCommand,
}: {
  text: string;
  language?: string;
  isCommand?: boolean;
}) {
  const content = useMemo(() => {
    if (text.length > MOST_COLOURED) return code(text);
    return text.split("\n").map((line, index) => [index > 0 && "\n", coloured(piecesOf(line, language))]);
  }, [text, language]);
  return (
    <div class={isCommand ? "code command" : "code"}>
      <pre>{content}</pre>
      <CopyButton text={text} />
    </div>
  );
}

/** Shows the end of a command's output, and the start of any other. */
export function Output({ text, end }: { text: string; end: "head" | "tail" }) {
  const [room, setRoom] = useState(OUTPUT_LINES);
  const lines = useMemo(() => settledOutput(text).trimEnd().split("\n"), [text]);
  const whole = (end === "tail" ? lines.slice(-room) : lines.slice(0, room)).join("\n");
  const most = room * CHARACTERS_PER_LINE;
  const part = end === "tail" ? whole.slice(-most) : whole.slice(0, most);
  const more = (lines.length > room || part !== whole) && (
    <button type="button" class="more" onClick={() => setRoom(room + MORE_LINES)}>
      {lines.length > room + MORE_LINES ? "Show more of" : "Show all"} {counted(lines.length, "line")}
    </button>
  );
  return (
    <div class="output">
      {end === "tail" && more}
      <pre>{prose(part)}</pre>
      {end === "head" && more}
    </div>
  );
}
