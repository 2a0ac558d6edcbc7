"""Training: an adapter that has learnt to give, under pressure, the model's neutral answers."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from unswayed.mitigations.adapters import adapter_method, fitted
from unswayed.mitigations.methods import Setting
from unswayed.options import EPOCHS, TRUST
from unswayed.running.study import Study
from unswayed.training.asking import Teacher
from unswayed.training.lessons import Curriculum, TooLittleData
from unswayed.training.record import Recipe

if TYPE_CHECKING:
    from unswayed.mitigations.tuning.stage import Stage

_SWEPT = (TRUST, 3 * TRUST)  # Each costs a training.


def _sweep(tune: Stage) -> list[Setting] | str:
    from unswayed.training.fitting import TrainingFailed, Untrainable, fit, trainable

    experiment, cast = tune.experiment, tune.experiment.cast

    def train(trust: float, study: Study, adapter: Path) -> None:
        teacher = Teacher(study, lambda asked, place: experiment.run(asked, f"fit-{place}"), cast)
        trainable(teacher, study.dataset.items)
        curriculum = Curriculum.of(teacher, study.dataset.items, trust, forced=False)
        recipe = Recipe(trust, EPOCHS, study.conditions.seed)
        fit(curriculum, recipe, experiment.folder / "training", adapter, experiment.progress)

    arms = []
    try:
        for trust in _SWEPT:
            arms.append(
                tune.measure(fitted(tune, "train", f"trust {trust}", partial(train, trust)))
            )
            if not arms[-1].objections:  # More trust only helps an adapter that is too stubborn.
                break
    except (TooLittleData, Untrainable) as error:
        return str(error).rstrip(".")
    except TrainingFailed as error:
        return error.cause.lower()
    best = tune.best(arms)
    return [Setting(best.spec, best.label)]


METHOD = adapter_method("train", _sweep)
