import pytest

from nightsheet.tenants.registry import load_registry


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tenants").mkdir()
    return tmp_path / "tenants"


@pytest.fixture
def load(folder):
    """The registry of the folder, once `content` is saved there as a list."""

    def load(content=None, name="list.csv", query=None):
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_registry(folder.parent, query)

    return load
