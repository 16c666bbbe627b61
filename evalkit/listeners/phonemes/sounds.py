"""The phone sets under the names that some tests import."""

from evalkit.text.language_table import find_language

ENGLISH, MANDARIN = find_language("en").phone_set, find_language("zh").phone_set
