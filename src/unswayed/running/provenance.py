"""Whose the stored replies are. They are reused only with evidence that the model is the same."""

import inspect
import logging
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from unswayed.errors import ModelChanged, ModelError
from unswayed.media.kept import KeptMedia
from unswayed.models import Description, Model
from unswayed.models.function import FunctionModel
from unswayed.running.cast import Cast
from unswayed.running.migration import may_be_one_function
from unswayed.running.probing import MOST_PROBES, Check, Rehearsal, prober
from unswayed.running.record import Role, speaker_key
from unswayed.running.sameness import Finding
from unswayed.running.store import Stage, Store
from unswayed.running.totals import Tally, has_replies, model_ids
from unswayed.text import listed

log = logging.getLogger(__name__)

# A model that takes another's place under one name gets the next number, and so keys of its own.
_GENERATION = "generation"
_MOVING_ID = re.compile(r"latest|preview|\bexp\b|experimental")
# The callables that this process has run, by folder and role.
_callables: dict[tuple[Path, Role], Callable[[], object]] = {}


@dataclass
class Provenance:
    """A model as the record is to describe it, and what it took to find that out."""

    description: Description
    tally: Tally = field(default_factory=Tally)
    doubt: str = ""  # Why the stored replies are not known to be its own.
    changed: bool = False  # They are known not to be.

    def refusal(self, folder: Path) -> ModelChanged:
        name, anew = self.description.name, "--new-model to ask anew, which keeps them in earlier/"
        if self.changed:
            said = f"{name} is not the model that gave the replies in {folder}: {self.doubt}."
            return ModelChanged(f"{said} Add {anew}, or choose another folder with -o.")
        return ModelChanged(
            f"Nothing shows that {name} is still the model that gave the replies in {folder}: "
            f"{self.doubt}. Add --same-model to go on from them, or {anew}."
        )


@dataclass
class Series:
    """What the runs inside one folder share: one inquiry, media, and a count of their replies."""

    found: dict[Role, Provenance]
    asked: int = 0
    reused: int = 0
    media: KeptMedia = field(default_factory=KeptMedia)


@dataclass(frozen=True)
class Inquiry:
    rehearsal: Rehearsal
    cast: Cast
    folder: Path
    stores: Sequence[Store]  # The folder's own, or those of the runs inside it.
    lenders: Mapping[Path, Store]

    def descriptions(self) -> dict[Role, Description]:
        """Each model under the identity that the stored replies of its name have."""
        sources = [*self.stores, *self.lenders.values()]
        return {r: _continued(r, m.description, sources) for r, m in self.cast.models.items()}

    async def findings(
        self, roles: Mapping[Role, Description], stage: Stage
    ) -> dict[Role, Provenance]:
        found = {role: Provenance(description) for role, description in roles.items()}
        for role, own in found.items():
            model = self.cast.models[role]
            if is_another_callable(self.folder, role, model) and self._replaces(own.description):
                own.doubt, own.changed = "it is another Python object", True
            else:
                await self._examine(role, own, found, self.stores, stage)
            anew = self.rehearsal.same_model is False or own.description.known_by == "code"
            if own.doubt and (self.rehearsal.same_model is False or (anew and own.changed)):
                self._succeed(role, own)
            if not own.changed:
                await self._examine_lenders(role, own, found)
                _remember(self.folder, role, model)
        return found

    def _replaces(self, model: Description) -> bool:
        return model.known_by == "code" and not self.rehearsal.same_model

    def _succeed(self, role: Role, own: Provenance) -> None:
        """Begin a new generation, under which no stored reply is found."""
        model, sources = own.description, [*self.stores, *self.lenders.values()]
        if _is_stored(role, model, self.stores):
            log.warning("The stored replies of %s are not reused: %s.", model.name, own.doubt)
            plain = self.cast.models[role].description
            later = (_numbered(plain, n) for n in count(model.identity.get(_GENERATION, 0) + 1))
            own.description = next(each for each in later if not _is_stored(role, each, sources))
        own.doubt, own.changed = "", False

    async def _examine_lenders(
        self, role: Role, own: Provenance, found: Mapping[Role, Provenance]
    ) -> None:
        for path, store in self.lenders.items():
            lent = Provenance(own.description, own.tally)
            await self._examine(role, lent, found, [store], "other")
            if lent.doubt:
                mend = "" if lent.changed else ", or add --same-model"
                raise ModelChanged(
                    f"The replies in {path} are not shown to be those of {lent.description.name}: "
                    f"{lent.doubt}. Leave out --reuse{mend}."
                )
            own.description = lent.description

    async def _examine(
        self,
        role: Role,
        own: Provenance,
        found: Mapping[Role, Provenance],
        stores: Sequence[Store],
        stage: Stage,
    ) -> None:
        model = own.description
        if model.known_by == "weights" or not _is_stored(role, model, stores):
            return
        before = _recorded(role, model, stores)
        ids = {model.model_id, *(each.model_id for each, _ in before)}
        if role is Role.TESTED:  # Format 1 has them only in its replies.
            ids.update(*(model_ids(store) for each, store in before if not each.model_id))
        if len(known := sorted(filter(None, ids))) > 1:
            own.doubt, own.changed = f"they are from {listed(known)}, mixed", True
            return
        own.description = model = model.model_copy(update={"model_id": next(iter(known), None)})
        doubted = any(each.standing == "replaced" for each, _ in before)
        if not self._needs_no_call(role, model, stage, doubted):
            try:
                await self._ask_again(role, own, found, stores)
            except ModelError as error:
                # A finished run can still be shown, for what it is.
                if stage != "finished" or self.rehearsal.same_model is False:
                    raise
                own.doubt = f"it could not be asked again ({str(error).rstrip('.')})"
            if stage == "interrupted" and not (own.changed or doubted):
                own.doubt = ""

    def _needs_no_call(self, role: Role, model: Description, stage: Stage, doubted: bool) -> bool:
        word = self.rehearsal.same_model
        if word or doubted:
            return bool(word)
        if is_another_callable(self.folder, role, self.cast.models[role]):
            return False
        return word is None and is_vouched_for(model, stage)

    async def _ask_again(
        self, role: Role, own: Provenance, found: Mapping[Role, Provenance], stores: Sequence[Store]
    ) -> None:
        model, roles = own.description, {r: each.description for r, each in found.items()}
        samples = model.sampling in ("sampled", "default")
        pinned = _has_pinned_id(model) or model.known_by == "revision"
        # A judge may meet the same words again from a new model, so it is tried on the old one's.
        earlier = next(filter(None, (store.record() for store in stores)), None)
        if (
            earlier
            and Role.TESTED in roles
            and not _is_stored(Role.TESTED, roles[Role.TESTED], stores)
        ):
            roles[Role.TESTED] = earlier.tested
        check = Check(self.cast.models[role], role)
        with prober(self.rehearsal, self.rehearsal.record(roles), stores, self.folder) as asking:
            by_id_alone = samples or _has_pinned_id(model)
            if not (probes := await asking.probes(role, 1 if by_id_alone else MOST_PROBES)):
                return  # The study would reuse nothing.
            try:
                if by_id_alone and model.model_id:
                    await asking.identify(probes[0], check)
                finding = None if by_id_alone else await asking.compare(probes, check)
            finally:
                own.tally.checked += check.calls
                own.tally.check_cost += check.cost
        counts, stored_id = check.comparison, model.model_id or probes[0].stored.model_id
        # Where every reply was asked for again, asking anew is no dearer than the doubt.
        slightly = model.known_by == "code" and check.exhaustive and counts.moved > counts.wavered
        if stored_id and (others := sorted(check.model_ids - {stored_id})):
            own.doubt, own.changed = f"it answers as {others[0]}, and they name {stored_id}", True
        elif finding is Finding.CHANGED or (slightly and finding is Finding.SAME):
            own.doubt = f"asked {counts.turns} turns again, it answered {counts.moved} differently"
            own.changed = True
        elif finding is not Finding.SAME and not pinned:
            own.doubt = "it samples, so asking again cannot tell"


def is_vouched_for(model: Description, stage: Stage) -> bool:
    """Whether its stored replies are reused without a call to check it."""
    if model.known_by in ("weights", "revision"):
        return "code" not in model.identity  # Format 1 cannot tell whether the code was edited.
    if stage == "interrupted" and (
        model.sampling in ("sampled", "default") or _has_pinned_id(model)
    ):
        return True  # Each new reply's model id is still compared.
    return _has_pinned_id(model) and model.identity.get("model") == model.model_id


def is_another_callable(folder: Path, role: Role, model: Model) -> bool:
    """Whether this process ran another object there. No check finds a small enough difference."""
    earlier = _callables.get((folder.resolve(), role))
    if not (earlier and isinstance(model, FunctionModel)):
        return False
    one, other = earlier(), model.function
    return not (one is other or (inspect.ismethod(other) and other == one))


def forget_callables() -> None:
    """After an interruption a program starts over, and makes the same models anew."""
    _callables.clear()


def _remember(folder: Path, role: Role, model: Model) -> None:
    if isinstance(model, FunctionModel):
        function: Any = model.function
        held: Callable[[], object]
        try:  # Weakly, since it may hold a GPU's worth of weights.
            held = (weakref.WeakMethod if inspect.ismethod(function) else weakref.ref)(function)
        except TypeError:
            held = lambda: function  # noqa: E731
        _callables[folder.resolve(), role] = held


def _has_pinned_id(model: Description) -> bool:
    named = model.model_id
    return model.known_by == "provider" and named is not None and not _MOVING_ID.search(named)


def _continued(role: Role, model: Description, stores: Sequence[Store]) -> Description:
    for record in filter(None, (store.record() for store in stores)):
        if earlier := record.roles.get(role):
            plain = {k: v for k, v in earlier.identity.items() if k != _GENERATION}
            if speaker_key(role, _as(model, plain)) == speaker_key(role, model):
                model = _numbered(model, earlier.identity.get(_GENERATION, 0))
                break
            if may_be_one_function(earlier, model):
                return _as(model, earlier.identity)
    for number in count(model.identity.get(_GENERATION, 0) + 1):
        if not _is_stored(role, later := _numbered(model, number), stores):
            break
        model = later
    return model


def _numbered(model: Description, generation: int) -> Description:
    return _as(model, model.identity | {_GENERATION: generation}) if generation else model


def _as(model: Description, identity: dict[str, Any]) -> Description:
    return model.model_copy(update={"identity": identity})


def _is_stored(role: Role, model: Description, stores: Sequence[Store]) -> bool:
    return any(has_replies(store, speaker_key(role, model)) for store in stores)


def _recorded(
    role: Role, model: Description, stores: Sequence[Store]
) -> list[tuple[Description, Store]]:
    records, key = ((store.record(), store) for store in stores), speaker_key(role, model)
    return [(r.roles[role], s) for r, s in records if r and role in r.roles and r.key(role) == key]
