import pytest

from support.sdk_types import check_batches


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])
def test_batches_and_their_items_fit_the_sdks_types(batched, provider):
    batched.setup(provider, cases=2, judged=True).run("--batch")
    check_batches(batched.providers)
    batched.assert_bought_once(4)
