import pytest

from otto.gates.runners.results import MAX_MESSAGE, shortened
from otto.model.results import Results
from otto.rules.secrets import Secrets


@pytest.mark.parametrize("secret", ["k7!q#9(z)&4", "correct  horse battery", "first-7-line\nsecond-8-line"])
def test_wherever_a_long_message_is_cut_no_piece_of_a_secret_is_left(secret):
    redact = Secrets([secret]).redact
    for length in range(MAX_MESSAGE - 30, MAX_MESSAGE):
        results = Results(not_loaded={"a.py": f"{'-' * length} {secret} was refused"})
        message = shortened(results, redact).not_loaded["a.py"]
        assert len(message) <= MAX_MESSAGE
        assert "[redacted] was refused".startswith(message.strip("- …"))
