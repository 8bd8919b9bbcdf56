"""Figures and models, read back by other programs."""

import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import metavox
import nibabel
import numpy as np
import pandas as pd
import pytest
import trimesh
from PIL import Image

LEFT = np.array([[-40.0, 0, 20]])
NAME = '</script>=1+1 "it\'s" 疼痛 &amp; ../x'


def brain(flipped):
    affine = np.array([[4.0, 0, 0, -80], [0, 4, 0, -112], [0, 0, 4, -72], [0, 0, 0, 1]])
    mask = nibabel.Nifti1Image(np.ones((41, 49, 40), np.uint8), affine)
    return mask.slicer[::-1] if flipped else mask


def coloured(path):
    """Where the strong colours lie across a figure, and the figure's width."""
    pixels = np.asarray(Image.open(path).convert("RGB")).astype(int)
    return np.nonzero((pixels[..., 0] - pixels[..., 2] > 80).any(0))[0], pixels.shape[1]


def hemispheres():
    ball = trimesh.creation.icosphere(4)
    arrays = nibabel.gifti.GiftiDataArray
    return [
        nibabel.GiftiImage(
            darrays=[
                arrays(np.float32(ball.vertices * [20, 60, 45] + [x, 0, 15]), "pointset"),
                arrays(np.int32(ball.faces), "triangle"),
            ]
        )
        for x in (-21, 21)
    ]


@pytest.mark.parametrize("source", ["focus", "map", "flipped map"])
def test_a_focus_at_minus_40_is_on_the_left_of_every_view(source):
    shown = LEFT
    if source != "focus":
        mask = brain(source == "flipped map")
        shown = metavox.ale(LEFT, space="mni", subjects=20, mask=mask, permutations=0, no_report=True).maps["stat"]
        assert nibabel.aff2axcodes(shown.affine)[0] == ("L" if source == "flipped map" else "R")

    def columns(**options):
        metavox.plot(
            shown, output="f.png", force=True, dpi=72, **options, **({"space": "mni"} if source == "focus" else {})
        )
        found, width = coloured("f.png")
        has_bar = source != "focus" and options["view"] not in ("cube", "surfaces")
        width -= 46 * has_bar
        assert (found < width).any()
        return found[found < width] / width

    for axis, cut in [("y", 0), ("z", 20)]:
        assert columns(view="slices", axis=axis, cuts=cut).max() < 0.4
    assert columns(view="cube").max() < 0.5
    assert columns(view="cortex", surface=hemispheres()).max() < 0.5
    # Each has the left hemisphere first, and then views from behind or above, given as shares of its width.
    for view, panels in {
        "glass": [(0, 0.28), (0.28, 0.39), (0.5, 0.61)],
        "surfaces": [(0, 0.36), (0.36, 0.5)],
        "ortho": [(0, 0.38), (0.39, 0.53), (0.7, 0.84)],
        "triplanar": [(0.07, 0.19), (0.39, 0.51), (0.7, 1)],
    }.items():
        found = columns(view=view, **({"at": LEFT[0]} if view == "ortho" else {}))
        inside = np.array([(found >= low) & (found <= high) for low, high in panels])
        assert inside.any(0).all(), view
        assert inside.any(1).all(), view


def test_names_stay_text_in_every_format():
    result = metavox.effects(pd.DataFrame({"study": [NAME, "=1+1"], "yi": [1, 2], "vi": [1, 0.5]}))
    assert list(result.tables["studies"].study) == [NAME, "=1+1"]
    assert "\n'=1+1\t" in (result.folder / "studies.tsv").read_text()
    texts = [text.text for text in ET.fromstring(result.figure().svg).iter("{http://www.w3.org/2000/svg}text")]
    assert NAME in texts
    result.figure().save("forest.pdf")
    assert "</script>=1+1" in subprocess.check_output(["pdftotext", "forest.pdf", "-"], text=True)

    graph = metavox.graph("ontology", pd.DataFrame({"term": [NAME + "\\N"], "parent": ["root"]}))
    drawn = ET.fromstring(
        subprocess.check_output(["dot", "-Tsvg", graph.folder / "graph.dot"], stderr=subprocess.DEVNULL)
    )
    assert NAME + "\\N" in [text.text for text in drawn.iter("{http://www.w3.org/2000/svg}text")]


def test_png_pdf_and_svg_show_the_same(browser):
    result = metavox.ale("pain.txt", permutations=100)
    metavox.plot(result, output="a.png", dpi=96)
    metavox.plot(result, output="a.pdf")
    metavox.plot(result, output="a.svg")
    subprocess.run(["pdftoppm", "-r", "96", "-png", "-singlefile", "a.pdf", "pdf"], check=True)
    browser.get(Path("a.svg").resolve().as_uri())
    browser.save_screenshot("svg.png")
    ours = Image.open("a.png")
    assert round(ours.info["dpi"][0]) == 96

    def blurred(path):
        return np.asarray(
            Image.open(path).convert("RGB").crop((0, 0, ours.width - 8, ours.height - 8)).reduce(8), float
        )

    assert blurred("a.png").std() > 30
    for other in ["pdf.png", "svg.png"]:
        assert np.abs(blurred(other) - blurred("a.png")).mean() < 4


@pytest.mark.parametrize("ending", ["glb", "gltf"])
def test_models_are_in_metres_with_y_up(ending):
    density = metavox.kde(LEFT, space="mni", bandwidth=8, voxel_size=1, permutations=0, no_report=True).maps["stat"]
    level = density.get_fdata().max() * np.exp(-0.5)
    metavox.plot(density, LEFT + [80, 10, 0], space="mni", levels=level, output=f"m.{ending}")  # noqa: RUF005
    ball, hull, glyph = sorted(trimesh.load(f"m.{ending}").dump(), key=lambda mesh: mesh.centroid[0])
    np.testing.assert_allclose(ball.centroid, [-0.04, 0.02, 0], atol=1e-4)
    np.testing.assert_allclose(glyph.centroid, [0.04, 0.02, -0.01], atol=1e-6)
    assert ball.is_watertight
    assert ball.volume == pytest.approx(4 / 3 * np.pi * 0.008**3, rel=0.05)
    assert hull.volume == pytest.approx(1.9e-3, rel=0.05)


def test_vrml_has_the_same_scene():
    metavox.plot(np.vstack([LEFT, -LEFT]), space="mni", output="m.wrl")
    text = Path("m.wrl").read_text()
    assert text.startswith("#VRML V2.0 utf8\n")
    assert "translation -40 0 20 children [ DEF Glyph0" in text
    assert (text.count("USE Glyph0"), text.count("IndexedFaceSet")) == (1, 2)
    assert (text.count("{"), text.count("[")) == (text.count("}"), text.count("]"))


def test_odd_maps_are_drawn_or_refused():
    affine = np.diag([2.0, 2, 2, 1])
    for value in [0, np.nan, np.inf, -1e-30, 1e38]:
        image = nibabel.Nifti1Image(np.full((3, 3, 3), value, np.float32), affine)
        for view in ["overview", "ortho", "cube"]:
            assert "nan" not in metavox.plot(image, view=view).svg.partition("base64")[0]
    series = nibabel.Nifti1Image(np.ones((3, 3, 3, 2), np.float32), affine)
    with pytest.raises(metavox.InputError, match="choose one with --volume"):
        metavox.plot(series, output="a.svg")
    with pytest.raises(metavox.InputError, match=r"must end in \.svg"):
        metavox.plot("pain.txt", output="a.jpg")
