import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_specs import AIDES, UNARY, Generator, aide_first, compare_with_exhaustive_search, sample


@pytest.mark.parametrize("aggregates", [False, True])
@settings(max_examples=50)
@given(random=st.randoms(use_true_random=True))
def test_solver_agrees_with_exhaustive_search(aggregates, random):
    compare_with_exhaustive_search(Generator(random, aggregates).specification(), random)


@pytest.mark.parametrize("first", [0, 20, 100])
def test_every_sort_and_definitions_and_auxiliary_events(first):
    for seed in range(first, first + 20):
        compare_with_exhaustive_search(*sample(seed, with_data=True, over_objects=seed % 4 == 0))


@pytest.mark.parametrize("strict", ["", "time strict"])
@pytest.mark.parametrize("polarity", ["", "not "])
@pytest.mark.parametrize("operator", [*UNARY, "since", "until"])
@settings(max_examples=5)
@given(random=st.randoms(use_true_random=True))
def test_each_operator_in_each_polarity_and_reading_of_time(operator, polarity, strict, random):
    generator = Generator(random, aggregates=False)
    _, *declarations, _ = generator.specification().split("\n")
    left = generator.formula(1, {}) if operator in ("since", "until") else ""
    subject = f"{polarity}({left} {operator}{generator.interval()} {generator.formula(1, {})})"
    question = f"scenario question: eventually ({generator.formula(1, {})} and {subject})"
    compare_with_exhaustive_search("\n".join([strict, *declarations, question]), random)


@pytest.mark.parametrize("aide", AIDES)
@settings(max_examples=30)
@given(random=st.randoms(use_true_random=True))
def test_each_helping_search_agrees_too(aide, random):
    generator = Generator(random)
    generator.steps |= aide.__name__ == "Unrolled"
    text = (
        generator.specification_over_objects() if aide.__name__ == "Grounding" else generator.specification()
    )
    with aide_first(aide):
        compare_with_exhaustive_search(text, random)
