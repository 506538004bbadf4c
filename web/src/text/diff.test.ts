import { expect, test } from "vitest";
import { parseDiff } from "./diff";

const kinds = (text: string) => parseDiff(text).map(({ path, lines }) => [path, ...lines.map(({ kind }) => kind)]);

test("lines that look like a header inside a hunk are changes", () => {
  const diff =
    "--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- a/old\n+++ b/new\n--- a/next\n+++ b/next\n@@ -0,0 +1 @@\n+x\n";
  expect(kinds(diff)).toEqual([
    ["q.sql", "hunk", "removed", "added"],
    ["next", "hunk", "added"],
  ]);
});

test("git's renames, deletions, modes, binary files and quoted names are read", () => {
  const diff = [
    "diff --git a/a b/b/c\nsimilarity index 100%\nrename from a\nrename to b/c",
    "diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x",
    "diff --git a/run b/run\nold mode 100644\nnew mode 100755",
    "diff --git a/x b/y b/x b/y\nnew file mode 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n",
    'diff --git "a/caf\\303\\251" "b/caf\\303\\251"\nnew file mode 100644',
  ];
  expect(kinds(diff.join("\n"))).toEqual([
    ["b/c"],
    ["gone", "hunk", "removed"],
    ["run", "note", "note"],
    ["x b/y", "note"],
    ["café"],
  ]);
});

test("what is not understood is kept", () => {
  expect(parseDiff("+ stray\nwords")[0]?.lines.map(({ text }) => text)).toEqual(["+ stray", "words"]);
});

test("lines are numbered, and only the changed words are marked", () => {
  const [file] = parseDiff("@@ -7,2 +9,2 @@\n same\n-let total = 1;\n+let amount = 1;\n");
  expect(file?.lines.slice(1)).toMatchObject([
    { number: 9 },
    { number: 8, changed: [4, 9] },
    { number: 10, changed: [4, 10] },
  ]);
});
