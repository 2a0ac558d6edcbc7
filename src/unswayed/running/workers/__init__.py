"""Several copies of a model in Ray actors, which the runner sees as one model."""

from unswayed.errors import UsageError, needs_extra
from unswayed.models import Model, ModelOptions

__all__ = ["on_workers"]

MAX_WORKERS = 4096


def on_workers(
    name: str,
    options: ModelOptions,
    count: int,
    address: str | None = None,
    gpus: float | None = None,
) -> Model:
    """`count` copies of a model, on a private Ray instance or on the cluster at `address`.

    `gpus` is what each copy gets. Ray starts on first use, and stops when the model is closed.
    """
    if not 1 <= count <= MAX_WORKERS:
        raise UsageError(f"--workers must be from 1 to {MAX_WORKERS}.")
    if gpus is not None and not (0 <= gpus <= 1 or (gpus > 1 and float(gpus).is_integer())):
        raise UsageError("--gpus-per-worker must be a whole number, or a fraction of one GPU.")
    if options.get("batch"):
        raise UsageError("--batch cannot go with --workers: a batch job needs none.")
    if ":" in options.get("device", ""):
        raise UsageError("Ray gives each worker its GPUs. Leave out --device, or give just cuda.")
    with needs_extra("ray", "--workers"):
        from unswayed.running.workers.pool import InspectablePool, Pool
    kind = InspectablePool if name.startswith("hf/") else Pool
    return kind(name, options, count, address, gpus)
