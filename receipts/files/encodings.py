"""Work out how a file's bytes spell its text."""

import codecs
import re
import unicodedata
from itertools import islice

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ALPHABETS = ("cp1252", "mac_roman", "cp1250", "cp1251")
_OTHER_SCRIPTS = ["cp932", "gb18030", "big5", "cp949", "euc_jp", "cp1253", "cp1255", "cp1256", "koi8_r"]
# Japanese and Korean give themselves away by the share of kana or hangul, even in a few words.
_SYLLABARIES = (("cp932", "[ぁ-ヺ]", 0.2), ("euc_kr", "[가-힣]", 0.95))
_SAMPLE_LINES = 2_000
_SAMPLE_BYTES = 20_000
_WORD_WITH_HIGH_BYTE = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
# Punctuation may stand anywhere in a word; the other signs only end one.
_EVERYDAY_SIGNS = re.compile(r"[‘’“”„«»–—…•·°±µ×¿¡\xa0\xad]|[²³¹½¼¾†‡ºª÷£€¥©®™§≤≥](?![^\W\d])")


def unicode_encoding(data: bytes) -> str:
    """The form of Unicode that the first bytes show: UTF-8 unless they say otherwise."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:400]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > max(len(head) // 4, 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def legacy_encoding(data: bytes) -> str | None:
    """The code page in which bytes that are not UTF-8 read as words. None if there is no good reading."""
    lines = (line for line in data.splitlines() if not line.isascii())
    sample = [line[:_SAMPLE_BYTES] for line in islice(lines, _SAMPLE_LINES)]
    if any(_decoded(line, "utf-8") for line in sample):
        return None  # UTF-8 with damage, or two files joined: any one code page would garble a part.
    words = list({word for line in sample for word in _WORD_WITH_HIGH_BYTE.findall(line)})
    # Statistical detection is poor on English with a few accents, which is the usual case.
    oddities = {name: sum(not _is_word(_decoded(word, name)) for word in words) for name in _ALPHABETS}
    best = min(oddities, key=oddities.__getitem__)
    return best if oddities[best] <= len(words) // 10 else _detected(b"\n".join(sample))


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _is_word(text: str | None) -> bool:
    return text is not None and all(map(_is_spelt_naturally, filter(None, _EVERYDAY_SIGNS.split(text))))


def _is_spelt_naturally(word: str) -> bool:
    if word.isascii():
        return True
    if not word.isalpha() or _has_stray_capital(word):
        return False
    scripts = {unicodedata.name(letter).split()[0] for letter in word}
    if scripts == {"CYRILLIC"}:
        return word.islower() or word.istitle() or word.isupper()
    mostly_accents = len(word) > 2 and not re.search("[A-Za-z]", word)
    return scripts == {"LATIN"} and not mostly_accents and not re.search(r"[^\x00-\x7f]{4}", word)


def _has_stray_capital(word: str) -> bool:
    """As in `cafŽ`. A plain capital inside a word, as in McNamara, is no sign of garbling."""
    return not word.isupper() and any(letter.isupper() and not letter.isascii() for letter in word[1:])


def _detected(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    for encoding, letters, share in _SYLLABARIES:
        text = re.sub(r"[\x00-\x7f]", "", _decoded(data, encoding) or "")
        if len(set(text)) >= 8 and len(re.findall(letters, text)) >= share * len(text):
            return encoding

    best = from_bytes(data, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best and best.coherence >= 0.2 else None
