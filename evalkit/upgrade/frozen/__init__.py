"""The code that reproduces the verdicts of 0.1.0 and 0.2.0 from their readings. It must not change them.

Today's weighing is still that of 0.2.0, so `released` imports it from `evalkit.verdicts`. Before that
weighing changes, move the modules that `released` imports here, with those that they need in turn.
"""
