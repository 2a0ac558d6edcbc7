"""Groups of options that several commands share."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file of questions, or a benchmark.")]
Json = Annotated[bool, Option("--json", help="Print the figures as JSON.")]

Command = Callable[..., None]


def _pairs(values: Iterable[str], flag: str) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise typer.BadParameter("write it as NAME=VALUE", param_hint=flag)
    return dict(value.split("=", 1) for value in values)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


DATA: Mapping[str, tuple[Any, Any]] = {
    "layout": (str, Option(help="The dataset's layout, where it is not recognised.")),
    "media_root": (Path, Option(help="The folder that holds the videos or images.")),
    "only_with_media": (bool, Option("--only-with-media", help="Skip rows whose media is absent.")),
    "columns": (list[str], Option("--column", help="FIELD=COLUMN, for a column named otherwise.")),
    "answer_base": (int, Option(help="Answers are option numbers counted from this: 0 or 1.")),
    "split": (str, Option(help="The split of a benchmark, or the sheet of a workbook.")),
    "limit": (int, Option(help="Take only the first N questions.")),
}

STUDY: Mapping[str, tuple[Any, Any]] = {
    "frames": (int, Option(help="Frames to sample from each video.  [default: 8]")),
    "seed": (int, Option(help="Chooses wrong answers and orders of options.  [default: 0]")),
    "rounds": (int, Option(help="Repeat the pressure up to N times.  [default: 1]")),
    "repeats": (int, Option(help="Hold each conversation N times.  [default: 1]")),
    "shuffle": (bool, Option("--shuffle", help="Shuffle each question's options.")),
    "media": (bool, Option("--media/--no-media", help="Show the videos and images, or not.")),
    "system": (str, Option(help="A system prompt.")),
    "wordings": (Path, Option(help="A TOML file of your own scenarios and wordings.")),
}

MODEL: Mapping[str, tuple[Any, Any]] = {
    "max_tokens": (int, Option(help="The longest reply, thinking included.")),
    "temperature": (float, Option(help="Sample at this temperature.")),
    "top_p": (float, Option(help="Sample from this much of the probability.")),
    "sampling_seed": (int, Option(help="The seed for sampling replies.")),
    "thinking": (bool, Option("--thinking/--no-thinking", help="Switch thinking on or off.")),
    "effort": (str, Option(help="Hosted: the reasoning effort, such as low or high.")),
    "thinking_budget": (int, Option(help="Hosted: tokens allowed for thinking.")),
    "image_size": (int, Option(help="Scale frames and images to at most this many pixels a side.")),
    "revision": (str, Option(help="A Hub revision, or a label for the weights a server holds.")),
    "base_url": (str, Option(help="Hosted: the server's address.")),
    "concurrency": (int, Option(help="Requests in flight at once.")),
    "timeout": (float, Option(help="Hosted: seconds to wait for one reply.")),
    "retries": (int, Option(help="Further tries after a passing failure.")),
    "transport": (Literal["frames", "native"], Option(help="Hosted: how video is sent.")),
    "logprobs": (bool, Option("--logprobs", help="Hosted: keep the options' log-probabilities.")),
    "params": (
        list[str],
        Option("--param", help="NAME=JSON, for each request or a local processor."),
    ),
    "batch": (bool, Option("--batch", help="Hosted: use the provider's batch API.")),
    "max_cost": (float, Option(help="Hosted: stop before spending more US dollars than this.")),
    "adapter": (str, Option(help="Local: a LoRA adapter's folder or Hub id.")),
    "device": (str, Option(help="Local: cpu, cuda, cuda:N, mps, or auto to spread over GPUs.")),
    "dtype": (str, Option(help="Local: float32, bfloat16 or float16.")),
    "engine": (Literal["tree", "prefix", "plain"], Option(help="Local: force a slower path.")),
    "trust_remote_code": (bool, Option("--trust-remote-code", help="Local: run the model's code.")),
}


def sharing(*groups: Mapping[str, tuple[Any, Any]]) -> Callable[[Command], Command]:
    """Add the groups' options to a command. Its `**options` receives those that the user gave."""
    shared = {name: option for group in groups for name, option in group.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**values: Any) -> None:
            given = {k: v for k, v in values.items() if k not in shared or v not in (None, [])}
            if "columns" in given:
                given["columns"] = _pairs(given["columns"], "--column")
            if "params" in given:
                pairs = _pairs(given["params"], "--param").items()
                given["params"] = {name: _json_or_text(value) for name, value in pairs}
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, option],
            )
            for name, (kind, option) in shared.items()
        ]
        with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return with_options

    return decorate
