// A scripted model on the OpenAI chat API. A prompt picks its script, and the replies so far pick the step, so
// sessions can run side by side and a restart changes nothing.

import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Step {
  /** A promise among the parts holds the rest of the reply back. */
  says?: string | (string | Promise<unknown>)[];
  calls?: [tool: string, input: unknown][];
}

interface Message {
  role: string;
  content: unknown;
}

export const says = (text: Step["says"]): Step => ({ says: text });
export const calls = (tool: string, input: unknown, text?: string): Step => ({ says: text, calls: [[tool, input]] });
export const runs = (command: string, text?: string): Step => calls("shell", { command }, text);

export class Model {
  /** The messages of the latest request, as JSON. */
  heard = "";
  private readonly scripts = new Map<string, Step[]>();
  private readonly server = createServer(async (request, response) => {
    const { messages } = (await json(request).catch(() => ({ messages: [] }))) as { messages: Message[] };
    this.heard = JSON.stringify(messages);
    await reply(this.stepFor(messages), messages.length, response);
  });

  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.closeAllConnections();
    this.server.close();
  }

  on(prompt: string, ...steps: Step[]): void {
    this.scripts.set(prompt, steps);
  }

  private stepFor(messages: Message[]): Step {
    let replies = 0;
    for (const { role, content } of messages.toReversed()) {
      if (role === "assistant") replies++;
      const text = typeof content === "string" ? content : JSON.stringify(content);
      const script = role === "user" && [...this.scripts].findLast(([prompt]) => text.includes(prompt));
      if (script) return script[1][replies] ?? says("All done.");
    }
    return says("All done.");
  }
}

async function reply({ says = [], calls = [] }: Step, length: number, response: ServerResponse): Promise<void> {
  const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const delta = (delta: object, finish_reason?: string) => send({ choices: [{ index: 0, delta, finish_reason }] });
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const part of [says].flat()) {
    if (typeof part === "string") delta({ content: part });
    else await part;
  }
  for (const [index, [name, input]] of calls.entries()) {
    const call = { index, id: `call_${length}_${index}`, type: "function" };
    delta({ tool_calls: [{ ...call, function: { name, arguments: JSON.stringify(input) } }] });
  }
  delta({}, calls.length > 0 ? "tool_calls" : "stop");
  send({ choices: [], usage: { prompt_tokens: 4000 + 600 * Math.min(length, 50), completion_tokens: 180 } });
  response.end("data: [DONE]\n\n");
}

/** A promise to put in a reply, and the function that lets the reply go on. */
export function gate(): [Promise<void>, () => void] {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return [opened, open];
}
