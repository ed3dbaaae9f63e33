import pytest

from tests.support.datasets import create, write_collection


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """Not to be changed."""
    return write_collection(tmp_path_factory.mktemp("Secret clinic"))


@pytest.fixture
def dataset(tmp_path, collection):
    return create(tmp_path / "Secret set", collection)
