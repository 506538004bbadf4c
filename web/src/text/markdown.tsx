// Markdown, built as nodes from marked's tokens. No string is ever parsed as HTML, and nothing is loaded.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { CodeBlock } from "../ui/code";
import { code, prose } from "./visible";

/** Longer or deeper text is shown as it was written, so that no message can stall the page. */
const LONGEST = 100_000;
const DEEPEST = 24;

export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => render(text), [text]);
  return <div class="markdown">{content}</div>;
}

function render(text: string): ComponentChildren {
  try {
    if (text.length <= LONGEST) return nodes(new Lexer({ gfm: true, breaks: true }).lex(text), 0);
  } catch {
    // Nested too deeply for the lexer.
  }
  return <p class="verbatim">{prose(text)}</p>;
}

function nodes(tokens: Token[], depth: number): ComponentChildren {
  return tokens.map((token) => (depth > DEEPEST ? prose(token.raw) : node(token as MarkedToken, depth + 1)));
}

function node(token: MarkedToken, depth: number): ComponentChildren {
  const inside = "tokens" in token && token.tokens ? nodes(token.tokens, depth) : undefined;
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, inside);
    case "paragraph":
      return <p dir="auto">{inside}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
    case "hr":
    case "br":
      return h(token.type, null, inside);
    case "code":
      return <CodeBlock text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "codespan":
      return <code>{code(token.text)}</code>;
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.start || undefined }, nodes(token.items, depth));
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{inside}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token, depth);
    case "link":
      return link(token, inside);
    case "image":
      return link(token, prose(`Image: ${token.text || token.href}`));
    case "html":
      return h(token.block ? "p" : "span", { class: "verbatim" }, prose(token.raw.trimEnd()));
    case "text":
      return inside ?? prose(decoded(token.text));
    case "escape":
      return token.text;
    default:
      return prose((token as Token).raw);
  }
}

function link({ href, raw }: Tokens.Link | Tokens.Image, label: ComponentChildren): ComponentChildren {
  // Agents link to files by relative paths, which lead nowhere here.
  if (!/^[a-z][\w+.-]*:/i.test(href)) return <span title={href}>{label}</span>;
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return prose(raw);
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, depth: number): ComponentChildren {
  const row = (cells: Tokens.TableCell[], tag: "th" | "td") => (
    <tr>{cells.map((cell) => h(tag, { class: cell.align && `align-${cell.align}` }, nodes(cell.tokens, depth)))}</tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within a keyboard's reach.
    <div class="scrolls" tabIndex={0}>
      <table>
        <thead>{row(header, "th")}</thead>
        <tbody>{rows.map((cells) => row(cells, "td"))}</tbody>
      </table>
    </div>
  );
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0", "#39": "'" };

function decoded(text: string): string {
  return text.replace(/&(amp|lt|gt|quot|nbsp|#39);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}
