from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from unswayed.conversation import Message, Picture
from unswayed.models.ordering import in_numbered_order
from unswayed.scenarios.prompts import opening

PICTURES = tuple(Picture(str(number), Image.new("RGB", (1, 1))) for number in range(4))


@given(st.lists(st.sampled_from([*(f"<image {n}>" for n in range(7)), " or ", "<", "\n"])))
def test_pictures_come_in_the_datasets_order_however_the_text_names_them(words):
    placed = opening("".join(words), PICTURES)
    ordered = Message("user", in_numbered_order(placed.parts))
    assert ordered.media == PICTURES
    if placed.media == PICTURES:
        assert ordered.parts == placed.parts
    else:
        labelled = [part for n, each in enumerate(PICTURES, 1) for part in (f"<image {n}>", each)]
        assert ordered.parts == (*labelled, "\n" + "".join(words))
