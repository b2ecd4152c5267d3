"""Matches an abbreviated heading, such as 'Dex' or 'Max Dur', to its full words."""

import re
from collections.abc import Sequence

MIN_ABBREVIATION_LENGTH = 3  # shorter words, such as HP and ID, give too many false matches


def is_abbreviation(words: Sequence[str], full_words: Sequence[str]) -> bool:
    """Return whether each of `words` equals or abbreviates its counterpart in `full_words`. Both are lower case."""
    return len(words) == len(full_words) and all(map(_abbreviates_word, words, full_words, strict=True))


def _abbreviates_word(word: str, full_word: str) -> bool:
    if len(word) < MIN_ABBREVIATION_LENGTH:
        return word == full_word
    # "dmg" and "spd" drop the vowels.
    consonants = full_word[0] + re.sub("[aeiou]", "", full_word[1:])
    return full_word.startswith(word) or consonants.startswith(word)
