"""Spoken forms: how numbers, codes, dates and the like are read aloud, in every language.

`scanner` gives a token its class from its shape. The class's function chooses among the templates of the
language's `Writing`, by the cues that stand around the token.
"""
