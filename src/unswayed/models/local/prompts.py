"""From a conversation to a model's tokens and pixels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from unswayed.conversation import Clip, Media, Message, Part, Picture
from unswayed.errors import ModelError
from unswayed.media import fit_within

# Processors take frame numbers and a rate. At this rate a frame's number is its time.
_TICKS_A_SECOND = 1000
_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Prompt:
    """A rendered conversation, cut after its last image or video."""

    head: str
    tail: str
    media: tuple[Media, ...]

    @property
    def root_key(self) -> tuple[str, ...]:
        # Different videos share placeholder tokens, so key on pixels.
        return (self.head, *(each.digest for each in self.media))


class Prompter:
    def __init__(
        self,
        processor: Any,
        *,
        thinking: bool | None,
        image_size: int | None,
        settings: Mapping[str, Any],
    ) -> None:
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.sees = self.tokenizer is not processor
        self._video_processor = getattr(processor, "video_processor", None)
        self.frames_merged: int = getattr(self._video_processor, "temporal_patch_size", None) or 1
        self._template_settings = {} if thinking is None else {"enable_thinking": thinking}
        self._image_size = image_size
        self._settings = settings
        if settings and not self.sees:
            raise ModelError("--param is for an image processor, and this model has none.")
        # A processor's template may leave the first token to the tokenizer. A text model's may not.
        starts = self.sees and self.tokenizer.encode("a")[0] == self.tokenizer.bos_token_id
        self._opening: str = self.tokenizer.bos_token if starts else ""
        added = self.tokenizer.added_tokens_decoder
        self.special: dict[int, str] = {i: t.content for i, t in added.items() if t.special}
        slots = (getattr(processor, name, None) for name in ("image_token", "video_token"))
        self._slots = [str(slot) for slot in slots if slot]
        markup = [t.content for t in added.values() if re.fullmatch(r"<\S+>", t.content)]
        controls = {*self.special.values(), *self._slots, *markup}
        self._control = re.compile("|".join(map(re.escape, controls)) or "(?!)")

    @property
    def transport(self) -> str:
        return "native" if self._video_processor else "frames"

    def render(self, messages: Sequence[Message], *, open_turn: bool = True) -> Prompt:
        chat = [{"role": m.role, "content": self._content(m.parts)} for m in messages]
        text: str = self.processor.apply_chat_template(
            chat, tokenize=False, add_generation_prompt=open_turn, **self._template_settings
        )
        if not text.startswith(self._opening):
            text = self._opening + text
        media = tuple(each for message in messages for each in message.media)
        ends = [text.rindex(slot) + len(slot) for slot in self._slots if slot in text]
        if media and not ends:
            raise ValueError("the chat template has no place for this kind of media")
        cut = max(ends, default=0)
        # A processor may rewrite the tokens that close a slot, so it has to see them.
        while cut and (closing := self._control.match(text, cut)):
            cut = closing.end()
        return Prompt(text[:cut], text[cut:], media)

    def process(self, text: str, media: Sequence[Media]) -> Any:
        """The network's inputs, with each slot expanded to its media's tokens."""
        inputs: dict[str, Any] = {"return_tensors": "pt", "add_special_tokens": False}
        if not self.sees:
            return self.tokenizer(text, return_token_type_ids=False, **inputs)
        images: list[Image] = []
        for each in media:
            if isinstance(each, Picture):
                images.append(self._fitted(each.image))
            elif self._video_processor:
                inputs |= self._video(each)
            else:
                images += [self._fitted(frame.image) for frame in each.frames]
        inputs |= self._settings
        return self.processor(text=[text], images=[images] if images else None, **inputs)

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def spellings(self, choice: str) -> list[int]:
        """The single tokens with which a reply may give this choice."""
        ways = (self.tokens(f"{lead}{choice}") for lead in ("", " ", "(", " ("))
        return list(dict.fromkeys(tokens[0] for tokens in ways if len(tokens) == 1))

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _content(self, parts: Sequence[Part]) -> str | list[dict[str, str]]:
        if not self.sees:
            if not all(isinstance(part, str) for part in parts):
                raise ModelError("This model reads text only. Choose another, or add --no-media.")
            return self._defused("".join(map(str, parts)))
        content = []
        for part in parts:
            if isinstance(part, str):
                content.append({"type": "text", "text": self._defused(part)})
            elif isinstance(part, Picture):
                content.append({"type": "image"})
            elif self._video_processor:
                content.append({"type": "video"})
            else:
                for frame in part.frames:
                    content += [{"type": "text", "text": f"{frame.time:.1f} s:"}, {"type": "image"}]
        return content

    def _defused(self, text: str) -> str:
        """Text that spells a control token must not open a media slot or end a turn."""
        return self._control.sub(lambda m: m[0][0] + _ZERO_WIDTH_SPACE + m[0][1:], text)

    def _video(self, clip: Clip) -> dict[str, Any]:
        frames = [*clip.frames, *clip.frames[-1:] * (-len(clip.frames) % self.frames_merged)]
        size = self._fitted(frames[0].image).size
        metadata = {
            "fps": _TICKS_A_SECOND,
            "duration": clip.duration,
            "total_num_frames": max(round(clip.duration * _TICKS_A_SECOND), 1),
            "frames_indices": [round(frame.time * _TICKS_A_SECOND) for frame in frames],
        }
        pixels = np.stack([np.asarray(frame.image.resize(size)) for frame in frames])
        return {
            "videos": [[pixels]],
            "video_metadata": [[metadata]],
            "do_sample_frames": False,
            "videos_kwargs": {"input_data_format": "channels_last"},
        }

    def _fitted(self, image: Image) -> Image:
        return fit_within(image, self._image_size) if self._image_size else image
