import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.cli.render.layout.wrapping import wrap


def cells(text):
    spacing = [each for each in text if unicodedata.category(each) != "Mn"]
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


@pytest.mark.parametrize(
    "text",
    [
        "模型的回答没有提到退款政策\uff0c因此这条断言不成立。" * 3,
        "この回答は「返金」について触れていないため、不合格です。" * 3,
        "이 답변은 환불 정책을 언급하지 않았으므로 통과하지 못했습니다 " * 3,
        "คำตอบนี้ไม่ได้กล่าวถึงนโยบายการคืนเงิน" * 3,
        "The judge said 回答正确 and 理由充分 but 格式错误 in 三个地方 of the answer",
        "根据GPT-4o的输入/输出结果3.14159判断为错误" * 3,
    ],
)
@pytest.mark.parametrize("width", [20, 21, 37])
def test_wide_text_fits_and_loses_nothing(text, width):
    lines = wrap(text, width)
    assert max(map(cells, lines)) <= width
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_a_line_neither_begins_with_a_full_stop_nor_splits_a_number():
    assert wrap("一二三四五。六七12345八", 10) == ["一二三四", "五。六七", "12345八"]


@pytest.mark.parametrize(
    "path", ["/home/用户/实验/第一个实验/数据.yaml", "C:\\用户\\实验\\第一个实验"]
)
def test_a_path_stays_whole_whatever_its_script(path):
    assert wrap(f"see {path} now", 20) == ["see", path, "now"]


@settings(max_examples=40)
@given(st.lists(st.text("ab-/", min_size=1, max_size=30), min_size=1), st.integers(20, 40))
def test_plain_text_breaks_where_the_standard_library_breaks_it(words, width):
    text = " ".join(words)
    expected = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    assert wrap(text, width) == expected
