"""Say what a signal is: its measurements, and the protocol that they and its samples confirm."""

from mstff.protocols.description import Description, describe

__all__ = ["Description", "describe"]
