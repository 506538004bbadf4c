// The least of an outside agent: over ACP it asks for one call of its own kind, or with `run` for a command, and says what
// it was told.

import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const sessionId = "only";
let promptId;

for await (const line of createInterface(process.stdin)) {
  const { id, method, result } = JSON.parse(line);
  const update = (update) => send({ method: "session/update", params: { sessionId, update } });
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") send({ id, result: { sessionId } });
  if (method === "session/prompt") {
    promptId = id;
    const [kind, rawInput] =
      process.argv[2] === "run" ? ["execute", { command: "make deploy" }] : ["other", { region: "eu-west" }];
    const toolCall = { toolCallId: "one", title: "Deploy to staging", kind, rawInput };
    const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
    update({ sessionUpdate: "tool_call", ...toolCall });
    send({ id: "ask", method: "session/request_permission", params: { sessionId, toolCall, options } });
  }
  if (id === "ask" && result) {
    update({ sessionUpdate: "tool_call_update", toolCallId: "one", status: "completed" });
    update({
      sessionUpdate: "agent_message_chunk",
      content: { type: "text", text: `I heard ${result.outcome.optionId}.` },
    });
    send({ id: promptId, result: { stopReason: "end_turn" } });
  }
}
