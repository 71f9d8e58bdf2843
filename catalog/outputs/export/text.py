"""Escape users' text for ASCII, LaTeX and XML."""

import re
import unicodedata

import polars as pl

_ASCII = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‘": "'", "’": "'", "“": '"', "”": '"', "″": '"', "′": "'"}
    | {"µ": "u", "×": "x", "±": "+/-", "°": "deg", "ß": "ss", "ø": "o", "Ø": "O", "ł": "l"}
)
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # At the start of a row these would be read as arguments of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
}
_LATEX_LETTERS = re.compile("[ -~°±µ×À-ÏÑ-Ýß-ïñ-ýÿčćěłńřśšżźžČŁŠŽ]")
_LATIN_LOOKALIKES = "ΑΒΕΖΗΙΚΜΝΟΡΤΧο"
_XML = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}


def _get_greek_name(character: str) -> str:
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if not match:
        return ""
    name = match[2].replace("LAMDA", "LAMBDA")
    return name.lower() if match[1] == "SMALL" else name.capitalize()


def to_ascii(text: str) -> str:
    """Transliterate to one line of ASCII, backslash-escaping characters with no equivalent.

    >>> to_ascii("Méndez α−1")
    'Mendez alpha-1'
    """
    if text.isascii() and text.isprintable():
        return text
    letters = unicodedata.normalize("NFKD", text.translate(_ASCII))
    transliterated = "".join(
        _get_greek_name(c) or c for c in letters if not unicodedata.combining(c)
    )
    return (
        re.sub(r"[\x00-\x1f\x7f]", " ", transliterated).encode("ascii", "backslashreplace").decode()
    )


def escape_latex(text: str) -> str:
    r"""Escape `text` so that pdflatex prints it verbatim.

    >>> print(escape_latex("B2 0902+34_a & b"))
    B2 0902+34\_a \& b
    """
    pieces = []
    for character in unicodedata.normalize("NFC", text):
        if character not in _LATIN_LOOKALIKES and (name := _get_greek_name(character)):
            pieces.append(f"$\\{name}$")
        elif character in _LATEX or _LATEX_LETTERS.match(character):
            pieces.append(_LATEX.get(character, character))
        else:
            pieces += [_LATEX.get(c, c) for c in to_ascii(character)]
    return re.sub("-(?=-)", "-{}", "".join(pieces))


def escape_xml(series: pl.Series) -> pl.Series:
    """Escape values for XML, replacing the control characters that XML forbids."""
    if series.dtype != pl.String:
        return series.cast(pl.String)
    return series.str.replace_all(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ").str.replace_many(_XML)


def transliterate_series(series: pl.Series) -> pl.Series:
    """Apply `to_ascii` to the strings that are not printable ASCII."""
    texts = series.filter(series.str.contains("[^ -~]")).unique()
    return series.replace({text: to_ascii(text) for text in texts}) if len(texts) else series
