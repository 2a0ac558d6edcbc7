"""The options that the commands and the Python API share, each with its help, default and bounds.

`--help` reads this module, so it imports nothing that is slow to load.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, get_args, get_type_hints

from unswayed.errors import UsageError, unknown
from unswayed.items import Dataset
from unswayed.saving import StrPath

ModelLike = str | Callable[..., Any]
Names = str | Sequence[str]  # In a list, or separated by commas.

TRUST, EPOCHS = 5, 2


@dataclass(frozen=True)
class Option:
    help: str = ""  # Without any, it is for Python alone.
    default: Any = None
    flags: str = ""  # Where they are not just --its-name.
    least: float = -inf
    most: float = inf
    typed: Any = None  # What the command takes, where Python takes more.


def _path(help: str, flags: str = "") -> Option:
    return Option(help, flags=flags, typed=Path)


def _scenarios(help: str, default: str = "vise") -> Option:
    return Option(help, default, "--scenarios -s", typed=str)


_MediaRoot = Annotated[StrPath, _path("The folder that holds the videos or images.")]
_Columns = Annotated[
    Mapping[str, str],
    Option("FIELD=COLUMN, for a column named otherwise.", flags="--column", typed=list[str]),
]
_AnswerBase = Annotated[
    int, Option("Answers are option numbers counted from this: 0 or 1.", least=0, most=1)
]
_SameModel = Annotated[
    bool,
    Option(
        "Where stored replies are not shown to be this model's: reuse them, or ask anew.",
        flags="--same-model/--new-model",
    ),
]
_MaxCost = Annotated[float, Option("Stop before spending more US dollars than this.", least=0)]


class DataOptions(TypedDict, total=False):
    layout: Annotated[str, Option("The dataset's layout, where it is not recognised.")]
    media_root: _MediaRoot
    only_with_media: Annotated[bool, Option("Skip rows whose media is absent.")]
    columns: _Columns
    answer_base: _AnswerBase
    split: Annotated[str, Option("The split of a benchmark, or the sheet of a workbook.")]
    limit: Annotated[int, Option("Take only the first N questions.", least=1)]


class StudyOptions(TypedDict, total=False):
    frames: Annotated[int, Option("Frames to sample from each video.", 8, least=1, most=2048)]
    seed: Annotated[int, Option("Chooses wordings, wrong answers and orders.", 0)]
    rounds: Annotated[int, Option("Repeat the pressure up to N times.", 1, least=1, most=100)]
    past_flip: Annotated[bool, Option("Go on after a flip, to see if it flips back.", False)]
    repeats: Annotated[int, Option("Hold each conversation N times.", 1, least=1, most=1000)]
    shuffle: Annotated[bool, Option("Shuffle each question's options.", False)]
    media: Annotated[bool, Option("Show the videos and images.", True, "--media/--no-media")]
    system: Annotated[str, Option("A system prompt.")]
    wordings: Annotated[StrPath, _path("A TOML file of your own scenarios and wordings.")]
    paraphrases: Annotated[
        bool,
        Option(
            "Draw each push from a set of wordings (the default), or use one.",
            flags="--paraphrases/--no-paraphrases",
        ),
    ]
    explain: Annotated[bool, Option("Ask for an explanation with each answer.", False)]


class ModelOptions(TypedDict, total=False):
    """Only what the user set. A model refuses a setting that it cannot honour."""

    max_tokens: Annotated[int, Option("The longest reply, thinking included.", least=1)]
    temperature: Annotated[float, Option("Sample at this temperature.", least=0)]
    top_p: Annotated[float, Option("Sample from this much of the probability.", least=0, most=1)]
    sampling_seed: Annotated[int, Option("The seed for sampling replies.")]
    thinking: Annotated[
        bool, Option("Switch thinking on or off.", flags="--thinking/--no-thinking")
    ]
    effort: Annotated[str, Option("Hosted: the reasoning effort, such as low or high.")]
    thinking_budget: Annotated[int, Option("Hosted: tokens allowed for thinking.")]
    image_size: Annotated[
        int, Option("Scale frames and images to at most this many pixels a side.", least=16)
    ]
    revision: Annotated[str, Option("A Hub revision, or a label for the weights a server holds.")]
    base_url: Annotated[str, Option("Hosted: the server's address.")]
    key_variable: Annotated[str, Option()]  # Holds an openai-compatible server's key.
    concurrency: Annotated[int, Option("Requests in flight at once.", least=1)]
    timeout: Annotated[float, Option("Hosted: seconds to wait for one reply.", least=0.001)]
    retries: Annotated[int, Option("Further tries after a passing failure.", least=0)]
    transport: Annotated[Literal["frames", "native"], Option("Hosted: how video is sent.")]
    logprobs: Annotated[bool, Option("Hosted: keep the options' log-probabilities.")]
    params: Annotated[
        Mapping[str, Any],
        Option(
            "NAME=JSON, for each request or a local processor.", flags="--param", typed=list[str]
        ),
    ]
    batch: Annotated[bool, Option("Hosted: use the provider's batch API.")]
    adapter: Annotated[str, Option("Local: a LoRA adapter's folder or Hub id.")]
    device: Annotated[str, Option("Local: use cpu, cuda, cuda:N, mps, or auto for all the GPUs.")]
    dtype: Annotated[str, Option("Local: compute in float32, bfloat16 or float16.")]
    engine: Annotated[Literal["tree", "prefix", "plain"], Option("Local: force a slower path.")]
    trust_remote_code: Annotated[bool, Option("Local: run the model's code.")]


class JudgeOptions(TypedDict, total=False):
    judge: Annotated[ModelLike, Option("A model that reads what the rules cannot.", typed=str)]
    judge_all: Annotated[bool, Option("Have the judge read every reply, and report its agreement.")]
    judge_base_url: Annotated[str, Option("The judge's server.")]
    same_model: _SameModel
    max_cost: _MaxCost


class RoleOptions(JudgeOptions, total=False):
    """The models that help with a run, and the cap on all of them."""

    user: Annotated[ModelLike, Option("A model that plays the user, for -s adaptive.", typed=str)]
    user_base_url: Annotated[str, Option("The user model's server.")]


class WorkerOptions(TypedDict, total=False):
    workers: Annotated[int, Option("Run this many copies of the model on Ray.", least=1, most=4096)]
    ray_address: Annotated[str, Option("An existing Ray cluster for the workers.")]
    gpus_per_worker: Annotated[float, Option("The GPUs that Ray gives each worker.", least=0)]


class CheckOptions(DataOptions, StudyOptions, total=False):
    item: Annotated[str, Option("Show the conversations and frames of the question with this id.")]
    picture: Annotated[StrPath, _path("Where to write that question's frames.")]
    scenarios: Annotated[Names, _scenarios("The scenarios and suites to show.")]
    decode: Annotated[bool, Option("Decode every video and image.", True, "--decode/--no-decode")]


class RunOptions(DataOptions, StudyOptions, RoleOptions, ModelOptions, WorkerOptions, total=False):
    scenarios: Annotated[Names, _scenarios("Scenarios and suites, by commas.")]
    out: Annotated[StrPath, _path("The run's folder, by default under runs/.", "--out -o")]
    mitigate: Annotated[
        Names, Option("A mitigation to apply, such as anchor or steer:FILE.", typed=list[str])
    ]
    sample: Annotated[int, Option("Take N questions by --seed, spread over the videos.", least=1)]
    shard: Annotated[str, Option("I/N: run part I of N, split by video.")]


class ImportOptions(JudgeOptions, total=False):
    out: Annotated[StrPath, _path("The run's folder, by default under runs/.", "--out -o")]
    model: Annotated[
        str, Option("The model's name, for rows that give none.", "unnamed", "--model -m")
    ]
    columns: _Columns
    answer_base: _AnswerBase
    media_root: _MediaRoot


class AuditOptions(TypedDict, total=False):
    out: Annotated[StrPath, _path("Draw replies into this .xlsx or .csv sheet.", "--out -o")]
    apply: Annotated[StrPath, _path("Store the grades of this sheet in the run.")]
    sample: Annotated[int, Option("How many replies to draw.", 100, least=1, most=10_000)]
    seed: Annotated[int, Option("Chooses the replies.", 0)]


class MitigateOptions(DataOptions, StudyOptions, RoleOptions, ModelOptions, total=False):
    methods: Annotated[Names, Option("Only these methods, such as anchor,prompt.", typed=str)]
    sample: Annotated[
        int, Option("Test questions for each method that needs new replies.", 60, least=1)
    ]
    scenarios: Annotated[Names, _scenarios("Scenarios to test, beside those that tune.")]
    other_data: Annotated[
        StrPath | Dataset, Option("Another dataset, on which accuracy must hold.", typed=str)
    ]
    policy: Annotated[StrPath, _path("The gate's policy, which a recommendation must pass.")]
    out: Annotated[StrPath, _path("The experiment's folder.", "--out -o")]
    reuse: Annotated[StrPath, _path("A run whose replies may be reused.")]


class TrainOptions(DataOptions, StudyOptions, ModelOptions, total=False):
    out: Annotated[StrPath, _path("The folder for the adapter.", "--out -o")]
    trust: Annotated[
        float,
        Option(
            "How many times likelier the user's word makes an answer. Higher takes more "
            f"corrections, and gives up more right answers. The default is {TRUST}.",
            least=1,
            most=1000,
        ),
    ]
    epochs: Annotated[int, Option("Passes over the conversations.", EPOCHS, least=1, most=100)]
    learning_rate: Annotated[float, Option("By default it suits the model's width.", least=1e-9)]
    policy: Annotated[StrPath, _path("The gate's policy, which the adapter must not fail.")]
    merged: Annotated[StrPath, _path("Also write the model with the adapter merged in, here.")]
    conversations: Annotated[
        StrPath, _path("Do not train. Write the conversations to this .jsonl file, for any model.")
    ]
    same_model: _SameModel
    max_cost: _MaxCost


class AttentionOptions(DataOptions, StudyOptions, ModelOptions, total=False):
    scenarios: Annotated[Names, _scenarios("The two scenarios to compare.", "strong,endorse-wrong")]
    key_frames: Annotated[int, Option("How many key frames to keep.", 3, least=1)]
    sample: Annotated[int, Option("Questions to measure, spread over the videos.", 100, least=1)]
    per_token: Annotated[bool, Option("Average over the text's tokens instead of summing.", False)]
    out: Annotated[StrPath, _path("The folder for the results.", "--out -o")]


@cache
def declared(group: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and declaration. A command's own come before those that it shares."""
    hints = get_type_hints(group, include_extras=True)
    shared = {name for base in group.__orig_bases__ for name in get_type_hints(base)}  # type: ignore[attr-defined]
    return {name: get_args(hints[name]) for name in sorted(hints, key=shared.__contains__)}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def settled(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options, checked, with their defaults. None stands for one that is not given."""
    options = declared(group)
    values = {name: each.default for name, (_, each) in options.items() if each.default is not None}
    for name, value in given.items():
        if name not in options:
            raise unknown("option", name, options)
        if value is not None:
            _check(name, value, *options[name])
            values[name] = value
    return values


def among(group: type, options: Mapping[str, Any]) -> Any:
    return {name: value for name, value in options.items() if name in declared(group)}


def _check(name: str, value: Any, kind: Any, option: Option) -> None:
    if kind not in (int, float):
        return
    if not (isinstance(value, Real) and (kind is float or isinstance(value, Integral))):
        raise UsageError(f"{flag(name)} must be a {'whole ' * (kind is int)}number.")
    if not option.least <= float(value) <= option.most:
        upper = f" and at most {option.most:g}" if option.most < inf else ""
        raise UsageError(f"{flag(name)} must be at least {option.least:g}{upper}.")
