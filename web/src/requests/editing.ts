// Turns a call's input into one text to edit, and back. It is JSON only when no single field is the point.

type Input = Record<string, unknown>;

export interface Editor {
  label: string;
  text: string;
  inputFrom(text: string): Input;
}

const MAIN_FIELDS = {
  command: "Command",
  content: "The file’s content",
  new_string: "The new text",
  input: "Patch",
  url: "Address",
};

export function fieldsOf(input: unknown): Input {
  return typeof input === "object" && input !== null && !Array.isArray(input) ? (input as Input) : {};
}

export function editorFor(input: unknown): Editor {
  const fields = fieldsOf(input);
  for (const [name, label] of Object.entries(MAIN_FIELDS)) {
    const text = fields[name];
    if (typeof text !== "string") continue;
    // A text area turns CR LF into LF, which would change every line of such a file.
    const isCrLf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
    const inputFrom = (edited: string) => ({ ...fields, [name]: isCrLf ? edited.replace(/\r?\n/g, "\r\n") : edited });
    return { label, text, inputFrom };
  }
  if (typeof fields.budget_usd === "number") {
    return { label: "New budget, in dollars", text: String(fields.budget_usd), inputFrom: budgetFrom };
  }
  return { label: "Input, as JSON", text: JSON.stringify(input, null, 2), inputFrom: objectFrom };
}

function budgetFrom(text: string): Input {
  const budget_usd = Number(text.trim().replace(/^\$/, ""));
  if (!(budget_usd > 0 && Number.isFinite(budget_usd))) throw new Error("the budget must be an amount, such as 12.50");
  return { budget_usd };
}

function objectFrom(text: string): Input {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new Error(`the input is not JSON: ${(error as Error).message}`);
  }
  if (fieldsOf(parsed) !== parsed) throw new Error("the input must be a JSON object, in `{` and `}`");
  return fieldsOf(parsed);
}
