"""A terminal chat that remembers. Tell it something, quit with Ctrl-D, start it again and ask.

    ANTHROPIC_API_KEY=... python examples/chat.py

It uses your own store, so `holdover list` shows what it has kept.
"""

import anthropic

from holdover.anthropic import MemoryMiddleware

MODEL = "claude-sonnet-5-6"


def reply_to(client: anthropic.Anthropic, messages: list) -> list:
    with client.messages.stream(
        model=MODEL, max_tokens=4096, messages=messages, cache_control={"type": "ephemeral"}
    ) as stream:
        for text in stream.text_stream:
            print(text, end="", flush=True)
        print()
        return stream.get_final_message().content


def chat(client: anthropic.Anthropic) -> None:
    messages = []
    while True:
        if not (line := input("> ").strip()):
            continue
        prompt = {"role": "user", "content": line}
        try:
            messages += [prompt, {"role": "assistant", "content": reply_to(client, [*messages, prompt])}]
        except anthropic.APIError as error:
            print(f"No reply: {error}")


if __name__ == "__main__":
    with MemoryMiddleware(user="default") as memory, anthropic.Anthropic(middleware=[memory]) as client:
        try:
            chat(client)
        except EOFError, KeyboardInterrupt:
            print()
