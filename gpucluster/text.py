"""Users' text, made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with each character that a terminal would act on spelled out, as in ``\\x1b``.

    Tabs and line feeds stay.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
