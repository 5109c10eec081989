import pytest
from bundle_image import Container

from harness.checkout import hack


@pytest.fixture(scope="session")
def bundle_images():
    hack("image", "sample-bundle")


@pytest.fixture
def container(bundle_images, tmp_path):
    container = Container(tmp_path)
    yield container
    container.remove()
