import { expect, test } from "vitest";
import { editorFor } from "./editing";

test("editing one field keeps the others, and a file's CR LF", () => {
  const editor = editorFor({ path: "a.bat", content: "a\r\nb\r\n" });
  expect(editor.inputFrom("a\nc\n")).toEqual({ path: "a.bat", content: "a\r\nc\r\n" });
});

test.each(["{", "[]", "null", "7"])("%s is refused as a tool's input", (text) => {
  expect(() => editorFor({ issue: 7 }).inputFrom(text)).toThrow(/JSON/);
});
