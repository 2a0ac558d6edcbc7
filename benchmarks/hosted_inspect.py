"""Inspect's side of `benchmarks.hosted`, which runs it in an interpreter of its own."""

import json
import sys
from base64 import b64encode
from functools import cache
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model
from inspect_ai.solver import solver
from inspect_ai.util import collect

file, url, connections = sys.argv[1:]
conversations = json.loads(Path(file).read_text())


@cache
def image(path):
    data = b64encode(Path(path).read_bytes()).decode()
    return ContentImage(image=f"data:image/jpeg;base64,{data}")


def opening(frames, prompt):
    parts = [part for label, path in frames for part in (ContentText(text=label), image(path))]
    return ChatMessageUser(content=[*parts, ContentText(text=prompt)])


@solver
def push_back():
    async def solve(state, generate):
        model, about = get_model(), conversations[state.sample_id - 1]
        first = opening(about["frames"], about["first"])
        state.output = await model.generate([first])
        history = [first, state.output.message]
        branches = [[*history, ChatMessageUser(content=text)] for text in about["follow-up"]]
        branches += [[opening(about["frames"], text)] for text in about["alone"]]
        await collect(*(model.generate(messages) for messages in branches))
        return state

    return solve


(log,) = eval(
    Task([Sample(about["first"]) for about in conversations], solver=push_back()),
    model=get_model("openai-api/standin/model", base_url=url, api_key="dummy"),
    max_connections=int(connections),
    display="none",
    log_images=False,
    log_realtime=False,
)
if log.status != "success":
    sys.exit(f"Inspect failed: {log.error}")
