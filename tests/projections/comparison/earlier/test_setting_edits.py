from evalledger.projections.comparison.earlier.setting_edits import Edit, setting_edits, with_diff


def test_edits_are_named_by_their_keys():
    old = {"arms": {"a": {"messages": [{"content": "x"}]}, "b": {"column": "b"}}, "repeats": 2}
    new = {"arms": {"a": {"messages": [{"content": "y"}]}}, "decide": {"margin": 0.1}}
    assert list(setting_edits(old, new)) == [
        Edit("arms.a.messages[0].content", "x", "y"),
        Edit("arms.b", note="removed"),
        Edit("decide.margin", None, 0.1),
        Edit("repeats", 2, None),
    ]


def test_a_long_text_shows_only_what_changed():
    assert with_diff(Edit("k", "short", "brief")).diff == []
    assert with_diff(Edit("k", "a\nb\nc", "a\nB\nc")).diff == ["- b", "+ B"]
    gone, come = with_diff(Edit("k", "x" * 900 + "old", "x" * 900 + "new")).diff
    assert (gone, come) == (f"- ...{'x' * 40}old", f"+ ...{'x' * 40}new")
    assert with_diff(Edit("k", None, "line\n" * 99 + "end")).diff[12:] == ["and 88 more lines"]
