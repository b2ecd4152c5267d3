from typing import Annotated

import pytest

from repairbay.core.fields import Count, about, get_fields
from repairbay.core.records import Record


@pytest.mark.parametrize("key", ["positonal", "name", "required"])
def test_unknown_metadata_key_raises_type_error(key):
    with pytest.raises(TypeError, match=rf"unknown metadata keys \['{key}'\]"):
        about("Help.", **{key: True})


def test_metadata_is_exposed_on_the_field_or_its_descriptor():
    class ExampleRecord(Record, frozen=True):
        weight: Annotated[Count, about("Help.", positional=True, form_help="", unit="lb")] = 0

    field = get_fields(ExampleRecord)["weight"]
    assert (field.help, field.positional, field.form_help) == ("Help.", True, "")
    assert field.descriptor.metadata["unit"] == "lb"
