"""The message of Otto's commits."""

from otto.model.tickets import Repository
from otto.text import clean


def message(subject: str, number: int, repository: Repository, *, signoff: bool) -> str:
    text = f"{clean.title(subject, 72)}\n\nFor issue #{number}.\n"
    return f"{text}\nSigned-off-by: {repository.login} <{repository.email}>\n" if signoff else text
