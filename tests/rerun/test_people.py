"""People's names stay out of fixtures, and the program still reruns on them."""

from pathlib import Path

import pytest

from tachograph import Rerun, session, track_tool
from tachograph.evidence.keys import Key
from tachograph.evidence.people import names_in, without_names
from tachograph.rerun import fixtures
from tachograph.store import reading
from tachograph.store.opening import open_store


@pytest.mark.parametrize(
    "value",
    [
        "Hello, my name is Thandeka Oyelaran and I want a refund.",
        "Dear Thandeka Oyelaran, your order has shipped.",
        "Please ask Dr. Oyelaran.\n\nKind regards,\nThandeka",
        "The customer Thandeka Oyelaran called.",
        "From: Thandeka Oyelaran <to@example.com>",
        "Write to thandeka.oyelaran@example.com",
        '{"first_name": "Thandeka", "surname": "Oyelaran"}',
        {"name": "Thandeka Oyelaran", "email": "to@example.com"},
        {"passenger": "Thandeka van Oyelaran"},
        "Book a table for Maria Thandeka Oyelaran at eight.",
    ],
)
def test_a_name_that_is_given_away_once_is_found_everywhere(value):
    record = ["Oyelaran has paid.", value, '"Tell\\nThandeka\'s bank."']
    redacted = str(without_names(record, names_in(record), Key(b"k" * 32)))
    assert "Thandeka" not in redacted and "Oyelaran" not in redacted and "has paid" in redacted


def test_what_is_no_person_is_left():
    texts = ["Hi Team, I am Claude. The Eiffel Tower is in Paris.", "Thanks, I will. Will you Mark it? Hello World"]
    assert not names_in([*texts, {"name": "Read", "role": "user"}, "Customer Service is closed"])


def test_a_program_reruns_on_a_fixture_without_its_names(model):
    @track_tool
    def find_customer(number: int) -> dict:
        return {"full_name": "Thandeka Oyelaran", "note": "Lives at 12 Harbour Mill Road"}

    def program():
        name = find_customer(7)["full_name"]
        return model.ask(f"I am Sarah Quill. Write to {name}, and call her {name.split()[0]}.")["content"]

    with session("letter"):
        program()
    store = open_store()
    data = fixtures.encode(reading.load(store, reading.find(store, "letter").session), {}, personal=True)
    assert not [word for word in ("Thandeka", "Oyelaran", "Sarah", "Quill", "Harbour") if word.encode() in data]
    Path("letter.jsonl").write_bytes(data)
    with Rerun("letter.jsonl"):
        assert program().startswith("You said: I am Sarah Quill. Write to [personal:")
