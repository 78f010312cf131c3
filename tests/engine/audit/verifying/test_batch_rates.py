import pytest
from msgspec.structs import replace

from evalledger.engine.audit.verifying.verify import verify
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import AttemptStarted, EndpointFrozen, Purpose
from evalledger.journal.store import Journal

DIRECT = FrozenEndpoint("m", "openai", "openai-chat", "gpt", "identity")
TWIN = replace(DIRECT, batched=True)


def start(endpoint, batch):
    return AttemptStarted("call", Purpose("arm"), endpoint, 1, 1, "", batch=batch)


@pytest.mark.parametrize(
    ("events", "problem"),
    [
        ([start("twin", None)], "it is at batch rates, but is in no batch"),
        ([start("direct", "b")], "it is in a batch, but is not at batch rates"),
        ([start("twin", "b"), start("direct", None)], "bought again while an open batch had it"),
        ([EndpointFrozen("other", replace(TWIN, name="other"))], "its revision does not have"),
    ],
)
def test_batch_rates_are_for_items_of_batches_alone(journal, events, problem):
    journal.freeze(direct=DIRECT)
    journal.write(EndpointFrozen("twin", TWIN), *events)
    with Journal(journal.folder) as opened:
        (found,) = verify(opened).problems
    assert problem in found
