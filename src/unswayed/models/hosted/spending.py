"""Prices, estimates of tokens, and the cap on cost."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unswayed.conversation import Clip, Media, Request, Usage
from unswayed.digests import digest
from unswayed.errors import ModelError
from unswayed.models.hosted.content import side_of
from unswayed.models.hosted.service import Service

BATCH_DISCOUNT = 0.5
BYTES_A_TOKEN = 4
_TOKENS_A_TURN = 4
_TOKENS_A_TIMESTAMP = 8
_OTHER_TARIFFS = {"service_tier", "serviceTier", "speed", "inference_geo"}


@dataclass(frozen=True)
class Tariff:
    service: Service

    @property
    def known(self) -> bool:
        return self._price is not None

    def cost(self, usage: Usage | None, *, batch: bool = False) -> float | None:
        """In US dollars, at the list price."""
        if usage is None or self._price is None:
            return None
        return self._price(usage) * (BATCH_DISCOUNT if batch else 1)

    def media_tokens(self, media: Media) -> int:
        side = side_of(media, self.service.options.get("image_size"))

        def tokens(width: int, height: int) -> int:
            scale = min(1, side / max(width, height))
            return self.service.image_tokens(round(width * scale) or 1, round(height * scale) or 1)

        if isinstance(media, Clip):
            return sum(tokens(*frame.image.size) + _TOKENS_A_TIMESTAMP for frame in media.frames)
        return tokens(*media.image.size)

    def input_tokens(self, request: Request) -> int:
        total = 0
        for message in request.messages:
            written = len(message.text.encode(errors="replace")) // BYTES_A_TOKEN
            # Thinking that is replayed may be read again.
            replayed = message.reply and message.reply.native and message.reply.usage
            total += _TOKENS_A_TURN + max(written, replayed.output if replayed else 0)
            total += sum(map(self.media_tokens, message.media))
        return total

    @cached_property
    def _price(self) -> Callable[[Usage], float] | None:
        service = self.service
        if service.parameters.keys() & _OTHER_TARIFFS:
            return None
        if not (service.commercial or service.address.url.startswith("https:")):
            return None
        import genai_prices

        def price(usage: Usage) -> float:
            cached = min(usage.cached, usage.input)
            tokens = genai_prices.Usage(
                input_tokens=usage.input,
                output_tokens=usage.output,
                cache_read_tokens=cached,
                cache_write_tokens=min(usage.cache_written, usage.input - cached),
            )
            if service.commercial:
                found = genai_prices.calc_price(tokens, service.model, provider_id=service.provider)
            else:
                url = service.address.url
                found = genai_prices.calc_price(tokens, service.model, provider_api_url=url)
            return float(found.total_price)

        try:
            # An entry without prices would make a paid model look free.
            return price if price(Usage(input=1000, output=1000)) else None
        except LookupError:
            return None


class Ledger:
    """What one model has cost in the run folders that it has worked in, earlier runs included."""

    def __init__(self, model: str) -> None:
        self._name = f"spent-{digest(model)[:8]}.txt"
        self._folders: dict[Path, float] = {}

    @property
    def total(self) -> float:
        return sum(self._folders.values())

    def open(self, folder: Path) -> None:
        if folder not in self._folders:
            file = folder / self._name
            lines = file.read_text().split("\n")[1:] if file.exists() else []
            # Each entry starts its own line, so one that a kill cut short spoils no other.
            self._folders[folder] = sum(float(line) for line in lines if line)

    def charge(self, folder: Path, dollars: float | None) -> None:
        if dollars:
            self.open(folder)
            self._folders[folder] += dollars
            with (folder / self._name).open("a") as file:
                file.write(f"\n{dollars:.9f}")


class Cap:
    """Lets a request go only if it fits, with all others in flight, at its highest cost."""

    def __init__(self, dollars: float | None, ledger: Ledger, tariff: Tariff) -> None:
        self._dollars = dollars
        self._ledger = ledger
        self._tariff = tariff
        self._margin = 2.0  # Tokens that the service counts, for each one estimated.
        self._held = 0.0
        self._holders = 0
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    def _highest_cost(self, request: Request, limit: int | None, batch: bool) -> float:
        if self._dollars is None:
            return 0
        tokens = round(self._margin * self._tariff.input_tokens(request))
        usage = Usage(input=tokens, output=limit or 0, cache_written=tokens)
        return self._tariff.cost(usage, batch=batch) or 0

    def learn(self, request: Request, usage: Usage | None) -> None:
        if self._dollars is not None and usage:
            self._margin = max(self._margin, usage.input / self._tariff.input_tokens(request))

    async def hold(
        self, request: Request, limits: Sequence[int | None], *, batch: bool = False
    ) -> tuple[float, int | None]:
        """Wait for room. Returns the amount that is now set aside, and the token limit it covers.

        The later, lower `limits` are for the last of the money, when waiting would free no more.
        """
        async with self._queue:
            while True:
                spent = self._ledger.total
                for limit in limits[:1] if self._holders else limits:
                    amount = self._highest_cost(request, limit, batch)
                    if self._dollars is None or spent + self._held + amount <= self._dollars:
                        self.resume(amount)
                        return amount, limit
                if not self._holders:
                    mend = (
                        "Raise --max-cost to go on" if spent else "Raise it or lower --max-tokens"
                    )
                    raise ModelError(
                        f"Stopped at --max-cost {self._dollars:g}: ${spent:.4f} is spent, and the "
                        f"next request could cost ${amount:.4f}. {mend}."
                    )
                self._released.clear()
                await self._released.wait()

    def resume(self, amount: float) -> None:
        """Count what is in flight already, whether or not it fits."""
        self._held += amount
        self._holders += 1

    def release(self, amount: float) -> None:
        self._held -= amount
        self._holders -= 1
        self._released.set()
