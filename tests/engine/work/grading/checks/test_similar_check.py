"""The `similar` check, against a server whose vectors and bill are known."""

import base64
import struct
from decimal import Decimal

import pytest

from evalledger.engine.providers.vectors import vector_in, with_vectors_counted
from support.project import cli
from support.server import DROP, Response, chat, error, usual

VECTORS = {"north": [2, 0], "near": [4, 3], "east": [0, 5], "zero": [0, 0], "longer": [1, 2, 3]}
PADDING = [0] * 254
TOO_LONG = "Invalid 'input[0]': maximum input length is 8192 tokens."


def embedding(request):
    if not request.path.endswith("/embeddings"):
        return usual(request)
    [text] = request.body["input"]
    if text == "huge":
        return error(400, TOO_LONG, type="invalid_request_error", param=None)
    vector = VECTORS.get(text, VECTORS["near"]) + PADDING
    if request.body["encoding_format"] == "base64":
        vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    body = {"data": [{"embedding": vector}]}
    if text != "uncounted":
        body["usage"] = {"prompt_tokens": 7}
    return Response(body=body, billed=(7, 0), delay=0.01 if text == "north" else 0)


def similar(project, answers, model=(), **options):
    project.server.handler = embedding
    rows = [{"id": f"c{n}", "out": out, "want": "north"} for n, out in enumerate(answers)]
    embedder = project.server.model("vectors", price={"input": 1}) | dict(model)
    project.setup(rows, arms={"a": {"column": "out"}})
    return graded_by(project.edit(models=project.settings["models"] | {"e": embedder}), **options)


def graded_by(project, **options):
    return project.edit(graders={"g": {"similar": "{{ want }}", "model": "e", **options}})


def grade_of(project, case):
    return project.json("show", case)["answers"][0]["grades"][0]


def test_a_reference_is_planned_and_bought_once_for_all_arms_and_repeats(project, server):
    arms = {name: {"model": "m", "prompt": f"{name} {{{{ out }}}}"} for name in "ab"}
    similar(project, ["x", "y"], extract="answer").edit(arms=arms, repeats=2)
    plan = project.json("plan")
    assert plan["calls"]["judge"] == 2 * (4 + 1)
    assert [score["mean_score"] for score in project.run()["scores"]] == [0.8, 0.8]
    inputs = [request.body["input"] for request in server.to("vectors")]
    assert sorted(inputs) == [["answer"]] * 8 + [["north"]] * 2
    assert Decimal(project.json("spend")["settled_usd"]) == server.bill()
    assert project.json("verify")["ok"]


def test_a_hold_has_no_output_and_a_limit_pauses_a_run_that_then_resumes(project, server):
    similar(project, ["near", "east"]).edit(limits={"calls": 2}).run(code=3)
    assert project.edit(limits=None).run()["scores"][0]["passed"] == 1
    assert len(server.requests) == 4
    attempt = project.json("show", "c0")["attempts"][0]
    [sent] = [request for request in server.requests if request.body["input"] == ["near"]]
    assert attempt["part"] == "answer"
    assert Decimal(attempt["hold_usd"]) * 10**6 == len(sent.raw) + 128
    assert '"embedding": [256 numbers]' in project.text("show", attempt["attempt"])


def test_a_new_threshold_or_negate_buys_nothing(project, server):
    def result(**options):
        (score,) = graded_by(project, **options).run()["scores"]
        return score["passed"], round(score["mean_score"], 9)

    similar(project, ["north", "near", "east", " "])
    assert result(threshold=0.8) == (2, 0.45)
    assert result(threshold=1) == (1, 0.45)
    assert result(threshold=0.8, negate=True) == (2, 0.55)
    assert result(threshold=0.81, negate=True) == (3, 0.55)
    assert len(server.requests) == 6  # An empty answer needs no call.


def test_what_cannot_be_measured_is_ungraded_with_its_reason(project):
    answers = ["huge", "zero", "longer", "uncounted"]
    similar(project, answers, model={"params": {"encoding_format": "float"}}).run(code=None)
    grades = [grade_of(project, f"c{n}") for n in range(4)]
    assert [each["ungraded"] for each in grades] == ["error", "unreadable", "unreadable", None]
    assert TOO_LONG in grades[0]["detail"]
    assert "all zeros" in grades[1]["detail"]
    assert "257 numbers and the reference's 256" in grades[2]["detail"]
    assert project.json("spend")["attempts"]["unknown"] == 1
    project.assert_ledger_brackets_bill()


def test_a_reference_that_fails_is_not_tried_again_for_each_repeat(project, server):
    similar(project, ["near"], model={"attempts": 1}).edit(repeats=3)
    server.handler = lambda request: DROP if "north" in request.raw else embedding(request)
    assert project.run(code=None)["scores"][0]["ungraded"] == {"error": 3}
    assert len(server.requests) == 3 + 1


def test_the_closest_of_a_list_counts_and_a_case_can_bring_its_own_check(project):
    check = {"similar": "north", "model": "e", "threshold": 0.5}
    row = {"out": "east", "want": ["north", "near"], "expect": [check | {"negate": True}]}
    similar(project, [], threshold=0.6).cases([row])
    project.edit(graders=project.settings["graders"] | {"own": {"checks": "expect"}})
    closest, own = project.run()["scores"]
    assert (closest["passed"], closest["mean_score"], own["passed"]) == (1, 0.6, 1)
    assert project.json("verify")["ok"]


def test_gemini_is_asked_in_its_own_format_and_a_text_at_its_limit_is_ungraded(
    project, server, monkeypatch
):
    def reply(request):
        text = request.body["requests"][0]["content"]["parts"][0]["text"]
        usage = {"promptTokenCount": 8192 if text == "huge" else 5}
        values = VECTORS.get(text, [1, 1])
        return Response(body={"embeddings": [{"values": values}], "usageMetadata": usage})

    gemini = {"provider": "gemini", "name": "gemini-embedding-2", "base_url": server.url}
    params = {"outputDimensionality": 2}
    similar(project, ["near", "huge"], model=gemini | {"price": None, "params": params})
    server.handler = reply
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-for-this-test")
    (score,) = project.run(code=None)["scores"]
    assert (score["mean_score"], score["ungraded"]) == (0.8, {"truncated": 1})
    request = server.requests[0]
    assert request.path == "/v1beta/models/gemini-embedding-2:batchEmbedContents"
    assert request.body["requests"][0].items() >= params.items()
    spend = project.json("spend")
    assert (spend["attempts"]["settled"], spend["tokens"]["input"]) == (4, 8207)
    assert Decimal(spend["settled_usd"]) > 0


def test_azure_is_sent_its_own_header_and_priced_by_the_model_behind_it(
    project, server, monkeypatch
):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "a-key-for-this-test")
    azure = {"provider": "azure", "base_url": server.url, "price": "text-embedding-3-small"}
    similar(project, ["near"], model=azure).run()
    request = server.requests[0]
    assert (request.path, request.headers["api-key"]) == (
        "/openai/v1/embeddings",
        "a-key-for-this-test",
    )
    assert Decimal(project.json("spend")["settled_usd"]) == server.bill(Decimal("0.02"))


def test_a_rehearsal_scores_texts_by_the_words_that_they_share(project, server):
    similar(project, ["North!", "north by north west", "due east"]).run("--simulate")
    [project.file] = project.journal.parent.glob("*simulated*")
    scores = [grade_of(project, f"c{n}")["score"] for n in range(3)]
    assert scores == [1, pytest.approx(2 / 6**0.5, abs=1e-6), 0]
    assert not server.requests


def test_verify_finds_a_score_that_is_not_the_cosine(project, monkeypatch):
    similar(project, ["east"]).edit(
        graders={"own": {"checks": "expect"}} | project.settings["graders"]
    )
    project.cases(
        [{"out": "east", "want": "north", "expect": [{"similar": "north", "model": "e"}]}]
    )
    monkeypatch.setattr(
        "evalledger.engine.work.grading.checks.similar_check.cosine", lambda *_: 0.99
    )
    project.run()
    assert cli("verify", project.file, code=None).output.count("not the cosine") == 2


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ({"provider": "anthropic"}, {}, "an API with no embeddings (anthropic)"),
        ({"name": "gpt-5-mini"}, {}, "gpt-5-mini, which is not an embedding model"),
        ({"provider": "azure", "price": "gpt-5"}, {}, "gpt-5, which is not an embedding model"),
        ({}, {"threshold": 80}, "a cosine is from -1 to 1"),
        ({}, {"similar": "{{ out }}"}, "cases.jsonl:1, the reference is blank"),
    ],
)
def test_a_mistake_is_refused_even_in_a_rehearsal(project, model, options, message):
    assert message in similar(project, [" "], model, **options).refused("--simulate")


def test_only_an_embedding_model_may_lack_an_output_rate(project):
    similar(project, ["near"]).edit(arms={"a": {"model": "e", "prompt": "Hi"}})
    assert 'models.e.price: the key "output" is missing' in project.refused()


@pytest.mark.parametrize("item", ["null", '"not base64"', '"AAA="', '"AADAfw=="', "[1e999]", "[]"])
def test_a_reply_with_no_usable_vector_is_refused(item):
    with pytest.raises(ValueError):
        vector_in(f'{{"data": [{{"embedding": {item}}}]}}')


def test_only_a_vector_of_the_reply_itself_is_shortened():
    numbers = ",\n  ".join(["-0.25"] * 100)
    assert with_vectors_counted(f'{{"values": [{numbers}]}}') == '{"values": [100 numbers]}'
    quoted = f'{{"content": "{{\\"values\\": [{numbers}]}}"}}'
    assert with_vectors_counted(quoted) == quoted


def test_a_rehearsal_takes_any_name_at_an_address_of_the_users_own(project):
    similar(project, ["north"], {"provider": "openai", "name": "my-vectors"}).run("--simulate")


def test_a_round_buys_embeddings_only_for_the_answers_that_changed(project, server):
    similar(project, ["north", "near"]).edit(arms={"a": {"model": "m", "prompt": "{{ out }}"}})

    def scores_in(round_name, answers):
        def reply(request):
            is_chat = "messages" in request.body
            return chat(answers[request.prompt]) if is_chat else embedding(request)

        server.handler = reply
        return project.run("--round", round_name)["scores"][0]["mean_score"]

    assert scores_in("1", {"north": "north", "near": "near"}) == 0.9
    before = len(server.to("vectors"))
    assert scores_in("2", {"north": "north", "near": "east"}) == 0.5
    assert [request.body["input"] for request in server.to("vectors")[before:]] == [["east"]]
