from otto.gates.runners.results import MAX_MESSAGE, one_line


def test_a_long_message_is_not_cut_inside_a_token_which_redaction_would_then_miss():
    words = "x " * (MAX_MESSAGE // 2 - 10)
    assert one_line(f"{words}ghp_{'a1' * 18} was refused") == f"{words.strip()}…"
