import inspect

import pytest

from identifiers import registry
from tests.command import archiventory
from tests.scan.helpers import ROOT


@pytest.mark.parametrize("name", registry.installed())
def test_every_tool_describes_itself_and_is_in_the_manual(name):
    tool = registry.create(name, registry.installed()[name], {})
    assert type(tool).__doc__
    assert tool.properties
    manual = (ROOT / "docs" / "tools.md").read_text()
    for word in (name, *inspect.signature(tool.Options).parameters):
        assert f"`{word}`" in manual


def test_tools_lists_versions_and_properties():
    text = archiventory("tools", "droid", "hash").stdout.decode()
    assert "signatures: V" in text
    assert "puid" in text
    assert "sha256" in text
