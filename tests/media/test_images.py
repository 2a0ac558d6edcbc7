import io
from struct import pack

import av
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from tests.media.clips import number_on, numbered, write_video
from unswayed.media import encode, fit_within, load_picture

WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def reloaded(path, image, **options):
    image.save(path, **options)
    picture = load_picture(path)
    assert picture.image.mode == "RGB"
    return picture.image


@pytest.mark.parametrize(
    ("mode", "name"), [("RGBA", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("RGBA", "a.gif")]
)
def test_a_black_line_on_nothing_is_a_black_line_on_white(tmp_path, mode, name):
    drawing = Image.new("RGBA", (9, 9), (0, 0, 0, 0))
    drawing.paste((0, 0, 0, 255), (0, 4, 9, 5))
    image = reloaded(tmp_path / name, drawing.convert(mode))
    assert (image.getpixel((4, 4)), image.getpixel((4, 0))) == (BLACK, WHITE)


def test_a_photo_is_turned_upright_and_loses_its_metadata(tmp_path):
    photo, exif = Image.new("RGB", (40, 20)), Image.Exif()
    photo.paste(WHITE, (0, 0, 10, 10))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Photographer"
    image = reloaded(tmp_path / "a.jpg", photo, exif=exif, comment="Photographer")
    assert image.size == (20, 40)
    assert image.getpixel((16, 3)) == pytest.approx(WHITE, abs=12)
    assert b"Photographer" not in encode(image, lossless=False)[1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a.png", np.array([[0, 32896, 65535]], np.uint16)),
        ("a.pgm", np.array([[0, 32896, 65535]], np.uint16)),
        ("a.tif", np.array([[0, 0.502, 1]], np.float32)),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(tmp_path, name, values):
    image = reloaded(tmp_path / name, Image.fromarray(values))
    assert np.asarray(image)[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("mode", "name"),
    [("CMYK", "a.jpg"), ("P", "a.bmp"), ("RGB", "a.webp"), ("RGB", "a.avif"), ("RGB", "a.tiff")],
)
def test_red_stays_red(tmp_path, mode, name):
    image = reloaded(tmp_path / name, Image.new("RGB", (20, 300), "red").convert(mode))
    assert image.size == (20, 300)
    assert image.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=4)


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    red = Image.new("RGB", (4, 4), "red")
    applied = reloaded(tmp_path / "a.png", red, icc_profile=swapped)
    assert applied.getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=3)
    assert reloaded(tmp_path / "b.png", red, icc_profile=b"junk").getpixel((0, 0)) == (255, 0, 0)


def test_the_digest_follows_the_bytes(tmp_path):
    for name, colour in [("a.png", "red"), ("b.png", "red")]:
        Image.new("RGB", (4, 4), colour).save(tmp_path / name)
    before = load_picture(tmp_path / "a.png").digest
    assert before == load_picture(tmp_path / "b.png").digest
    Image.new("RGB", (4, 4), "blue").save(tmp_path / "a.png")
    assert before != load_picture(tmp_path / "a.png").digest


@pytest.mark.parametrize(
    ("size", "fitted"),
    [((400, 300), (100, 75)), ((20, 300), (7, 100)), ((3000, 2), (100, 1)), ((50, 20), (50, 20))],
)
def test_fitting_keeps_proportions_and_never_enlarges(size, fitted):
    assert fit_within(Image.new("RGB", size), 100).size == fitted


@pytest.mark.parametrize(("lossless", "mime"), [(True, "image/png"), (False, "image/jpeg")])
def test_the_same_pixels_give_the_same_bytes(lossless, mime):
    image = Image.linear_gradient("L").convert("RGB")
    annotated = image.copy()
    annotated.info.update(comment=b"note", icc_profile=b"profile")
    kind, data = encode(image, lossless=lossless)
    assert (kind, data) == encode(annotated, lossless=lossless)
    decoded = Image.open(io.BytesIO(data))
    assert kind == mime == decoded.get_format_mimetype()
    assert np.abs(np.asarray(decoded).astype(int) - image).max() <= (0 if lossless else 2)


def box(kind, *parts):
    body = b"".join(parts)
    return pack(">I4s", 8 + len(body), kind) + body


def heic(video, width, height):
    """The first frame of an HEVC video as a photo that is to be turned 90 degrees to the left."""
    with av.open(video) as file:
        setup, data = file.streams.video[0].codec_context.extradata, bytes(next(file.demux()))
    brand = box(b"ftyp", b"heic", bytes(4), b"mif1heic")
    properties = (
        box(b"hvcC", setup),
        box(b"ispe", pack(">3I", 0, width, height)),
        box(b"irot", b"\1"),
    )
    meta = box(
        b"meta",
        bytes(4),
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", pack(">IH", 0, 1)),
        box(b"iloc", pack(">I5H2I", 0, 0x4400, 1, 1, 0, 1, len(brand) + 8, len(data))),
        box(b"iinf", pack(">IH", 0, 1), box(b"infe", pack(">I2H", 2 << 24, 1, 0), b"hvc1\0")),
        box(
            b"iprp",
            box(b"ipco", *properties),
            box(b"ipma", pack(">2IH4B", 0, 1, 1, 3, 129, 2, 131)),
        ),
    )
    return brand + box(b"mdat", data) + meta


def test_a_phones_heic_photo_is_read_and_turned_once(tmp_path):
    video = write_video(
        tmp_path / "a.mp4",
        1,
        codec="libx265",
        pixels=lambda _: numbered(1234).repeat(2, axis=0),
        # While x265 waits for B-frames, a lone frame gets an arbitrary timestamp.
        options={"x265-params": "log-level=none:bframes=0"},
    )
    (tmp_path / "a.heic").write_bytes(heic(video, 96, 64))
    image = load_picture(tmp_path / "a.heic").image
    assert image.size == (64, 96)
    assert number_on(image.rotate(-90, expand=True)) == 1234
