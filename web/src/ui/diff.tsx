// Diffs, coloured, with the changed words marked.

import { FileDiff } from "lucide";
import { useMemo, useState } from "preact/hooks";
import { countChanges, type DiffLine, parseDiff } from "../text/diff";
import { counted } from "../text/format";
import { type Piece, piecesOf } from "../text/syntax";
import { code } from "../text/visible";
import { coloured } from "./code";
import { Icon } from "./icon";

const MORE_LINES = 2000;
const SIGNS = { added: "+", removed: "−", same: "", hunk: "", note: "" };

export function Diff({ text }: { text: string }) {
  const files = useMemo(() => parseDiff(text), [text]);
  return (
    <>
      {files.map(({ path, lines }) => (
        <div class="file" key={path}>
          <div class="file-head">
            <Icon of={FileDiff} />
            <span class="file-path">{code(path)}</span>
            <Tally {...countChanges(lines)} />
          </div>
          <DiffLines path={path} lines={lines} first={60} />
        </div>
      ))}
    </>
  );
}

export function Tally({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span class="tally">
      {additions > 0 && <span class="good">+{additions}</span>}
      {deletions > 0 && <span class="bad">−{deletions}</span>}
    </span>
  );
}

export function DiffLines({ path, lines, first }: { path: string; lines: DiffLine[]; first: number }) {
  const [count, setCount] = useState(first);
  const rows = useMemo(() => {
    // A file whose every line ends in CR LF is not hiding anything.
    const isCrLf = lines.every(({ number, text }) => number === undefined || text.endsWith("\r"));
    const shown = lines.slice(lines[0]?.kind === "hunk" ? 1 : 0, count);
    return shown.map((line) => row(isCrLf ? { ...line, text: line.text.replace(/\r$/, "") } : line, path));
  }, [lines, count, path]);
  return (
    <div class="diff">
      {rows}
      {lines.length > count && (
        <button type="button" class="more" onClick={() => setCount(count + MORE_LINES)}>
          Show {counted(lines.length - count, "more line")}
        </button>
      )}
    </div>
  );
}

function row({ kind, text, number, changed }: DiffLine, path: string) {
  const pieces = number === undefined ? [{ text }] : piecesOf(text, path);
  const [start, end] = changed ?? [0, 0];
  // What wraps goes on a little further in than its line began.
  const indent = Math.min(text.length - text.trimStart().length, 12) + 2;
  return (
    <div class={`line ${kind}`}>
      <span class="line-number">{number}</span>
      <span class="line-sign">{SIGNS[kind]}</span>
      <span class="line-text" style={{ "--indent": `${indent}ch` }}>
        {coloured(between(pieces, 0, start))}
        {end > start && <mark>{coloured(between(pieces, start, end))}</mark>}
        {coloured(between(pieces, end, text.length))}
      </span>
    </div>
  );
}

function between(pieces: Piece[], start: number, end: number): Piece[] {
  let offset = 0;
  return pieces.flatMap(({ text, kind }) => {
    const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += text.length;
    return part ? [{ text: part, kind }] : [];
  });
}
