import { expect, test } from "vitest";
import { piecesOf } from "./syntax";

test.each(["sh", "a.json", "a.rs", "a.py", "a.sql", "a.ts", "unknown"])(
  "the pieces of %s add up to the line",
  (language) => {
    for (const line of ["", "  a 'b\\", 'x = "y" /* z', "$(a) | `b` # c", "fn f<'a>() -- 1e9", "\u202e😀\r"]) {
      expect(
        piecesOf(line, language)
          .map(({ text }) => text)
          .join(""),
      ).toBe(line);
    }
  },
);

test("no part of a command is dimmed as a comment", () => {
  expect(piecesOf("echo a\\ #b; rm -rf c", "sh").map(({ kind }) => kind)).not.toContain("comment");
});
