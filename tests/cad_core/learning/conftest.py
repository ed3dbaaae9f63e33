import pytest

from cad_core.curation.export.selection import Choices, Selection
from cad_core.curation.export.writers import export
from cad_core.curation.recipe import Recipe
from tests.support.datasets import create, review_of, write_collection


@pytest.fixture(scope="package")
def collection(tmp_path_factory):
    """A folder with `images`, the data set `patches` and its export `patches.h5`."""
    folder = tmp_path_factory.mktemp("collection")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAMMOSCOPE_HOME", str(folder / "home"))
        images = write_collection(folder / "images", range(21))
        recipe = Recipe(size_px=100, spacing_mm=0.2, normals=2, shares=(50, 25, 25))
        dataset = create(folder / "patches", images, recipe)
        export(Selection(review_of(dataset), Choices(balance=True)), folder / "patches.h5")
    return folder
