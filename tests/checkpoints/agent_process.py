"""An agent as a program. Each line of input is `[thread, text, durability]`.

With no text it gives the thread's state. It finds the server as any user's program would.
"""

import json
import re
import sys

from memoryadmin_client.errors import ConflictError
from memoryadmin_client.langgraph import MemoryAdminSaver

from tests.checkpoints.scripted import Scripted, chat, held, on, say


def reply(messages):
    if messages[-1].text == "Think":
        print(json.dumps("thinking"), flush=True)
        sys.stdin.readline()
    names = re.findall(r"I am (\w+)", " ".join(message.text for message in messages))
    return f"You are {names[-1]}" if names else "Who are you?"


def main():
    agent = chat(MemoryAdminSaver(), Scripted(reply=reply))
    while line := sys.stdin.readline():
        thread, text, durability = json.loads(line)
        try:
            if text:
                answer = say(agent, text, on(thread), durability=durability)[-1]
            else:
                answer = held(agent, on(thread))
        except ConflictError as error:
            answer = error.code
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
