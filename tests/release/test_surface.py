"""The names, parameters, commands and flags of a release are all still there."""

from operator import attrgetter

import pytest

import receipts
from tests.release import shapes
from tests.release.recorded import RELEASES, entries, snapshot


@pytest.fixture(params=RELEASES, ids=attrgetter("name"))
def python(request):
    return snapshot(request.param, "python")


def test_every_name_is_still_public(python):
    names = python["names"].split()
    assert [name for name in names if name not in receipts.__all__ or not hasattr(receipts, name)] == []


def test_options_has_every_key_and_requires_none(python):
    assert set(python["options"].split()) <= receipts.Options.__optional_keys__
    assert not receipts.Options.__required_keys__


def test_model_takes_every_field_and_keeps_its_defaults(python):
    fields = python["model"]
    for model in (receipts.Model(**fields), receipts.Model(name=fields["name"])):
        assert {name: getattr(model, name) for name in fields} == fields


def test_exceptions_are_caught_by_the_same_handlers(python):
    for name, bases in python["exceptions"].items():
        today = getattr(receipts, name)
        assert all(issubclass(today, getattr(receipts, base, Exception)) for base in bases.split()), name


@pytest.mark.parametrize(("release", "name", "released"), **entries("python", "signatures"))
def test_a_function_takes_the_same_calls(release, name, released):
    today = shapes.parameters(attrgetter(name)(receipts))
    assert list(shapes.broken_parameters(released.split("; "), today)) == []


@pytest.mark.parametrize(("release", "name", "released"), **entries("commands"))
def test_a_command_takes_the_same_arguments_and_flags(release, name, released):
    assert shapes.refused_flags(name, released["flags"].split()) == []
    if before := released["arguments"].split():
        today = shapes.arguments(name)
        assert len(today) >= len(before) and all("optional" in each for each in today[len(before) :])
        for old, new in zip(before, today, strict=False):
            assert all(trait in new for trait in ("optional", "...") if trait in old)


@pytest.mark.parametrize(
    ("today", "broken"),
    [
        (lambda a, b=1, new=2, *, c=None, newer=3: None, False),
        (lambda a, new=2, b=1, *, c=None: None, True),
        (lambda a, b=2, *, c=None: None, True),
        (lambda a, *, b=1, c=None: None, True),
        (lambda a, b=1, *, c=None, new: None, True),
        (lambda a, b=1: None, True),
    ],
)
def test_the_check_of_parameters_tells_an_addition_from_a_break(today, broken):
    released = shapes.parameters(lambda a, b=1, *, c=None: None)
    assert any(shapes.broken_parameters(released, shapes.parameters(today))) == broken


def test_the_check_of_flags_finds_one_that_is_gone_or_has_changed_its_kind():
    assert shapes.refused_flags("runs", ["--gone", "--db", "--json=", "--db="]) == [
        "--gone",
        "--db",
        "--json=",
    ]
