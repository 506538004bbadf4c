// Colours code roughly: comments, strings, numbers, keywords and calls. It works on a line at a time, since a diff
// shows code from the middle of a file, and the pieces always add up to the text.

export interface Piece {
  text: string;
  kind?: "comment" | "string" | "number" | "keyword" | "call" | "type";
}

const LONGEST_LINE = 2000;

const KEYWORDS =
  "abstract|and|as|async|await|break|case|catch|class|const|continue|def|default|defer|elif|else|end|enum|except|" +
  "export|extends|false|False|final|finally|fn|for|from|func|function|if|impl|implements|import|in|interface|is|" +
  "lambda|let|loop|match|mod|mut|new|nil|None|not|null|or|package|pass|private|protected|pub|public|raise|return|" +
  "self|static|struct|super|switch|this|throw|trait|true|True|try|type|typeof|undefined|use|var|void|where|while|" +
  "with|yield";
const DOUBLE = String.raw`"(?:[^"\\]|\\.)*"`;
const QUOTED = String.raw`${DOUBLE}|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60`;
const SLASHES = String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$)`;
const HASH = String.raw`(?:^|\s)#.*`;
const NUMBER = String.raw`(?<number>\b\d[\w.]*)`;

function program(comment: string, string = QUOTED): RegExp {
  const words = String.raw`(?<keyword>\b(?:${KEYWORDS})\b)|(?<type>\b[A-Z][a-z]\w*)|(?<call>\b[a-z_]\w*(?=!?\())`;
  return new RegExp(`(?<comment>${comment})|(?<string>${string})|${NUMBER}|${words}`, "g");
}

// No part of a command is dimmed as a comment: a wrong guess would play down something that runs.
const SHELL = new RegExp(
  String.raw`(?<string>${DOUBLE}|'[^']*')|(?<keyword>[|&;<>]+|\$\(|\x60)|(?<type>\$\{?\w+\}?)|(?<call>(?:^|(?<=[|&;(]))\s*[\w./-]+)`,
  "g",
);
const DATA = new RegExp(
  String.raw`(?<comment>${HASH})|(?<call>^\s*(?:${DOUBLE}|[\w.-]+)(?=\s*[:=]))|(?<string>${QUOTED})|${NUMBER}|(?<keyword>\b(?:true|false|null)\b)`,
  "g",
);

const FAMILIES: [string, RegExp][] = [
  ["sh bash zsh shell console", SHELL],
  ["json jsonc yaml yml toml ini", DATA],
  ["rs rust", program(SLASHES, String.raw`${DOUBLE}|'(?:[^'\\]|\\.)'`)],
  ["py python rb ruby ex exs pl r nix tf", program(HASH)],
  ["sql lua hs", program("--.*")],
  [
    "js jsx mjs cjs ts tsx javascript typescript go c h cc cpp hpp cs java kt swift scala php zig dart",
    program(SLASHES),
  ],
];
const GRAMMARS = new Map(FAMILIES.flatMap(([names, grammar]) => names.split(" ").map((name) => [name, grammar])));

/** `language` is a name or a file's path. */
export function piecesOf(line: string, language: string): Piece[] {
  const grammar = GRAMMARS.get(language.slice(language.lastIndexOf(".") + 1).toLowerCase());
  if (!grammar || line.length > LONGEST_LINE) return [{ text: line }];
  const pieces: Piece[] = [];
  let end = 0;
  for (const match of line.matchAll(grammar)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name] !== undefined);
    pieces.push({ text: line.slice(end, match.index) }, { text: match[0], kind: kind as Piece["kind"] });
    end = match.index + match[0].length;
  }
  return [...pieces, { text: line.slice(end) }].filter(({ text }) => text);
}
