from .api.attention import AttentionAnalysis, attention
from .api.check import check
from .api.compare import Comparison, compare
from .api.curate import Curation, curate
from .api.demo import demo
from .api.export import export
from .api.gate import GateResult, gate
from .api.merge import merge
from .api.mitigate import MitigationTrial, mitigate
from .api.report import Report, report
from .api.results import Run
from .api.run import estimate, run, run_each
from .api.synth import synth
from .conversation import Clip, Frame, Message, Picture, Reply, Stop
from .datasets import load_dataset, write_dataset
from .errors import DataError, ModelError, RunStopped, UnswayedError, UsageError
from .items import AnswerKind, Dataset, Item, Video

__all__ = [
    "AnswerKind",
    "AttentionAnalysis",
    "Clip",
    "Comparison",
    "Curation",
    "DataError",
    "Dataset",
    "Frame",
    "GateResult",
    "Item",
    "Message",
    "MitigationTrial",
    "ModelError",
    "Picture",
    "Reply",
    "Report",
    "Run",
    "RunStopped",
    "Stop",
    "UnswayedError",
    "UsageError",
    "Video",
    "attention",
    "check",
    "compare",
    "curate",
    "demo",
    "estimate",
    "export",
    "gate",
    "load_dataset",
    "merge",
    "mitigate",
    "report",
    "run",
    "run_each",
    "synth",
    "write_dataset",
]
