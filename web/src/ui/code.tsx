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
const OUTPUT_CHARACTERS = 3000;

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
  const [isWhole, setWhole] = useState(false);
  const all = useMemo(() => settledOutput(text).trimEnd(), [text]);
  const lines = all.split("\n");
  const part =
    end === "tail"
      ? lines.slice(-OUTPUT_LINES).join("\n").slice(-OUTPUT_CHARACTERS)
      : lines.slice(0, OUTPUT_LINES).join("\n").slice(0, OUTPUT_CHARACTERS);
  const more = !isWhole && part !== all && (
    <button type="button" class="more" onClick={() => setWhole(true)}>
      Show all {counted(lines.length, "line")}
    </button>
  );
  return (
    <div class="output">
      {end === "tail" && more}
      <pre>{prose(isWhole ? all : part)}</pre>
      {end === "head" && more}
    </div>
  );
}
