"""Reads the one number in a piece of text, such as `￥1,299.00` or `1.2万`."""

import re
import unicodedata
from decimal import Decimal

_SCALES = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
_WORDS = {"k": 3, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    r"""(?P<minus>(?<![A-Za-z])[-−负]\s?[¥$€£]?)?
    (?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+|\ \d{3}(?!\d))*)
    \s?(?:
        [余多]?(?P<scale>[十百千]?[万萬亿億]{1,2}|千(?![克米瓦卡焦帕伏赫兆字]))
        |(?P<word>k|thousand|million|billion|trillion)(?![a-z])
        |(?P<unclear>w|m|b|mn|bn)(?![a-z\d])
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(?:[, ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(\.\d+)?")
_COMMA = re.compile(r"[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,})")
_LONGEST = 1000
_LARGEST_WHOLE = 2**63 - 1


def parse_number(text: str) -> int | float:
    """Raises ValueError, with the reason, for text that has no number, several, or one with two readings."""
    if len(text) > _LONGEST:
        raise ValueError("it is too long for a number")
    # Superscripts would be folded into digits, and 80m² is one number.
    found = list(_NUMBER.finditer(unicodedata.normalize("NFKC", re.sub("[²³㎡]", "sq", text))))
    if len(found) != 1:
        raise ValueError("it has several numbers; pick one with regex" if found else "it has no number")
    (number,) = found
    if number["unclear"]:
        raise ValueError(f'"{number["unclear"]}" may be a unit or a multiplier; pick the digits with regex')
    digits = number["digits"]
    if _POINT.fullmatch(digits):
        digits = re.sub("[, ]", "", digits)
    elif _COMMA.fullmatch(digits):
        digits = re.sub("[. ]", "", digits).replace(",", ".")
    else:
        raise ValueError("its separators are unclear")
    power = sum(_SCALES[each] for each in number["scale"] or "") + _WORDS.get(
        (number["word"] or "").lower(), 0
    )
    value = Decimal(f"{'-' if number['minus'] else ''}{digits}e{power}")
    if abs(value) > _LARGEST_WHOLE:
        raise ValueError("it is too large to store as a number")
    return int(value) if value == int(value) and (power or "." not in digits) else float(value)
