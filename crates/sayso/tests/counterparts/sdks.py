"""Holds conversations through an official SDK, and prints what it made of them: sdks.py SDK PROMPT...

The SDK finds its key and its server in the environment, and checks each event against its own types.
"""

import json
import sys
from typing import Any

Report = dict[str, Any]
SCHEMA: dict[str, object] = {"type": "object", "properties": {"command": {"type": "string"}}}


def ask_anthropic(prompt: str, replies: list[Report]) -> None:
    import anthropic

    client = anthropic.Anthropic(max_retries=0, _strict_response_validation=True)
    messages: list[anthropic.types.MessageParam] = [{"role": "user", "content": prompt}]
    while True:
        with client.messages.stream(
            model="scripted", max_tokens=100, messages=messages, tools=[{"name": "shell", "input_schema": SCHEMA}]
        ) as stream:
            reply = stream.get_final_message()
        calls = [block for block in reply.content if block.type == "tool_use"]
        replies.append(
            {
                "thinking": "".join(block.thinking for block in reply.content if block.type == "thinking"),
                "text": "".join(block.text for block in reply.content if block.type == "text"),
                "calls": [[call.name, call.input] for call in calls],
                "stop": reply.stop_reason,
                "usage": [reply.usage.input_tokens, reply.usage.output_tokens],
            }
        )
        if not calls:
            return
        messages.append(reply.to_param())
        messages.append(
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": call.id, "content": "ran"} for call in calls],
            }
        )


def ask_openai(prompt: str, replies: list[Report]) -> None:
    import openai

    client = openai.OpenAI(max_retries=0, _strict_response_validation=True)
    messages: list[Any] = [{"role": "user", "content": prompt}]
    while True:
        with client.chat.completions.stream(
            model="scripted",
            messages=messages,
            tools=[{"type": "function", "function": {"name": "shell", "parameters": SCHEMA}}],
            stream_options={"include_usage": True},
        ) as stream:
            reply = stream.get_final_completion()
        message = reply.choices[0].message
        calls = message.tool_calls or []
        replies.append(
            {
                "thinking": getattr(message, "reasoning_content", ""),
                "text": message.content,
                "calls": [[call.function.name, json.loads(call.function.arguments)] for call in calls],
                "stop": reply.choices[0].finish_reason,
                "usage": reply.usage and [reply.usage.prompt_tokens, reply.usage.completion_tokens],
            }
        )
        if not calls:
            return
        messages.append(message)
        messages.extend({"role": "tool", "tool_call_id": call.id, "content": "ran"} for call in calls)


def ask_responses(prompt: str, replies: list[Report]) -> None:
    import openai

    client = openai.OpenAI(max_retries=0, _strict_response_validation=True)
    items: list[Any] = [{"role": "user", "content": prompt}]
    while True:
        with client.responses.stream(
            model="scripted",
            input=items,
            store=False,
            tools=[{"type": "function", "name": "shell", "parameters": SCHEMA, "strict": False}],
        ) as stream:
            events = list(stream)
            reply = stream.get_final_response()
        calls = [item for item in reply.output if item.type == "function_call"]
        replies.append(
            {
                "thinking": "".join(e.delta for e in events if e.type == "response.reasoning_summary_text.delta"),
                "text": "".join(e.delta for e in events if e.type == "response.output_text.delta"),
                "calls": [[call.name, json.loads(call.arguments)] for call in calls],
                "stop": reply.status,
                "usage": reply.usage and [reply.usage.input_tokens, reply.usage.output_tokens],
            }
        )
        if not calls:
            return
        items.extend(e.item for e in events if e.type == "response.output_item.done")
        items.extend({"type": "function_call_output", "call_id": call.call_id, "output": "ran"} for call in calls)


def converse(sdk: str, prompt: str) -> Report:
    replies: list[Report] = []
    try:
        {"anthropic": ask_anthropic, "openai": ask_openai, "responses": ask_responses}[sdk](prompt, replies)
    except Exception as error:
        return {"replies": replies, "error": type(error).__name__, "message": str(error)}
    return {"replies": replies}


if __name__ == "__main__":
    print(json.dumps([converse(sys.argv[1], prompt) for prompt in sys.argv[2:]]))
