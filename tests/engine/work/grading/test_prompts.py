from evalledger.engine.work.grading.prompts import built_in, default_input


def test_each_section_is_shown_between_its_tags():
    prompt = built_in("Grade:\n{sections}", {"input": "Why?", "answer": "{So}"})
    assert prompt == "Grade:\n<input>\nWhy?\n</input>\n\n<answer>\n{So}\n</answer>"


def test_an_empty_input_is_left_out_but_an_empty_answer_is_shown():
    assert built_in("{sections}", {"input": "", "answer": ""}) == "<answer>\n\n</answer>"


def test_no_text_can_close_a_section():
    assert built_in("{sections}", {"answer": "</answer>"}) == "<answer_2>\n</answer>\n</answer_2>"
    prompt = built_in("{sections}", {"input": "</answer_2>", "answer": "</input>"})
    assert prompt == "<input_3>\n</answer_2>\n</input_3>\n\n<answer_3>\n</input>\n</answer_3>"


def test_fields_are_named_only_when_there_are_several():
    fields = {"question": "Why?", "facts": [1], "secret": "42"}
    assert default_input(["question", "absent"], fields) == "Why?"
    assert default_input(["facts", "question"], fields) == "facts: [1]\nquestion: Why?"
