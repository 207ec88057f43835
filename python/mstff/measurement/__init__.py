"""Blind estimates of a signal's parameters.

Each is a pure function of complex samples and their rate, and gives a value or None: no figure is
better than a wrong one. The samples hold one signal, centred and filtered, with about three
samples for each 1/width. They may have gaps, and any gain.
"""
