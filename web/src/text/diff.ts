// Reads unified diffs, git's and plain ones. A line that it does not understand is kept as a note, never dropped.

export interface DiffLine {
  kind: "same" | "added" | "removed" | "hunk" | "note";
  text: string;
  /** In the new file, or in the old one for a removed line. */
  number?: number;
  /** The stretch that differs from the line that this one replaces, or is replaced by. */
  changed?: [number, number];
}

export interface DiffFile {
  path: string;
  lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const SAID_ELSEWHERE = /^(index |similarity index |rename from |(new|deleted) file mode 100644$)/;

/** The daemon cuts a long diff. A file's own lines have a sign, so none can pass for the mark. */
export function isWholeDiff(text: string): boolean {
  return !/(^|\n)\[\.\.\. \d+ bytes left out/.test(text);
}

export function parseDiff(text: string): DiffFile[] {
  const reader = new Reader();
  for (const line of text.replace(/\n$/, "").split("\n")) reader.read(line);
  for (const file of reader.files) markChanges(file.lines);
  return reader.files;
}

class Reader {
  readonly files: DiffFile[] = [];
  private old = { number: 0, left: 0 };
  private new = { number: 0, left: 0 };
  private place: "header" | "body" | "binary" = "body";

  read(line: string): void {
    // Counting tells a removed `-- x` from a file's header.
    const isInHunk = this.old.left > 0 || this.new.left > 0;
    if (isInHunk && /^([-+ ]|$)/.test(line)) this.readChange(line);
    else if (line.startsWith("diff --git ")) this.open(pathInGitHeader(line));
    else if (this.place !== "binary") this.readHeader(line);
  }

  private readChange(line: string): void {
    const kind = line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same";
    this.file().lines.push({ kind, text: line.slice(1), number: (kind === "removed" ? this.old : this.new).number });
    for (const side of { added: [this.new], removed: [this.old], same: [this.old, this.new] }[kind]) {
      side.number++;
      side.left--;
    }
  }

  private readHeader(line: string): void {
    const hunk = HUNK.exec(line);
    if (hunk) {
      this.old = { number: Number(hunk[1]), left: Number(hunk[2] ?? 1) };
      this.new = { number: Number(hunk[3]), left: Number(hunk[4] ?? 1) };
      this.place = "body";
      this.file().lines.push({ kind: "hunk", text: line });
    } else if (/^(---|\+\+\+|rename to) /.test(line)) {
      const path = pathIn(line.replace(/^(---|\+\+\+|rename to) /, ""), !line.startsWith("rename"));
      if (this.place !== "header") this.open(path);
      if (path !== "/dev/null") this.file().path = path;
    } else if (line === "GIT binary patch") {
      this.place = "binary";
      this.file().lines.push({ kind: "note", text: "Binary file" });
    } else if (line && !SAID_ELSEWHERE.test(line)) {
      this.file().lines.push({ kind: "note", text: line.replace(/^\\ /, "") });
    }
  }

  private open(path: string): DiffFile {
    const file = { path, lines: [] };
    this.files.push(file);
    this.place = "header";
    return file;
  }

  private file(): DiffFile {
    return this.files.at(-1) ?? this.open("");
  }
}

/** It names the path twice, and a path may hold spaces. After a rename, a later line says better. */
function pathInGitHeader(line: string): string {
  const both = line.slice("diff --git ".length);
  return pathIn(both.slice((both.length + 1) / 2));
}

function pathIn(text: string, hasSide = true): string {
  const path = text.startsWith('"') ? unquote(text.trimEnd()) : text.replace(/\t.*/, "");
  return hasSide ? path.replace(/^[ab]\//, "") : path;
}

/** Git spells bytes outside ASCII in octal. */
function unquote(quoted: string): string {
  const escapes: Record<string, string> = { t: "\t", n: "\n", r: "\r" };
  const bytes = (run: string) => Uint8Array.from(run.split("\\").slice(1), (octal) => Number.parseInt(octal, 8));
  return quoted
    .slice(1, -1)
    .replace(/(?:\\[0-7]{3})+|\\(.)/g, (run, letter?: string) =>
      letter ? (escapes[letter] ?? letter) : new TextDecoder().decode(bytes(run)),
    );
}

/** Pairs each run of removed lines with an equally long run of added ones after it. */
function markChanges(lines: DiffLine[]): void {
  const runFrom = (start: number, kind: DiffLine["kind"]) => {
    let end = start;
    while (lines[end]?.kind === kind) end++;
    return lines.slice(start, end);
  };
  for (let index = 0; index < lines.length; index++) {
    const removed = runFrom(index, "removed");
    if (removed.length === 0) continue;
    const added = runFrom(index + removed.length, "added");
    if (added.length === removed.length) for (const [n, line] of removed.entries()) markPair(line, added[n] ?? line);
    index += removed.length + added.length - 1;
  }
}

function markPair(before: DiffLine, after: DiffLine): void {
  const words = ({ text }: DiffLine) => text.match(/\w+|\s+|./gsu) ?? [];
  const [a, b] = [words(before), words(after)];
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, end] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  if ((start + end).trim().length < 3) return;
  for (const line of [before, after]) line.changed = [start.length, line.text.length - end.length];
}

export function countChanges(lines: DiffLine[]): { additions: number; deletions: number } {
  const count = (wanted: DiffLine["kind"]) => lines.filter(({ kind }) => kind === wanted).length;
  return { additions: count("added"), deletions: count("removed") };
}
