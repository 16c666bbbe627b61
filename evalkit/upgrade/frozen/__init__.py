"""The code that reproduces the verdicts of 0.1.0 and 0.2.0 from their readings. It must not change them.

It has its own types of reading and its own facts about phones, so today's can change freely.
"""
