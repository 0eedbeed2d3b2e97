"""A small learned actor that reads nothing but texts, and needs only numpy."""

from system_switch.reflex.actor import Reflex

__all__ = ["Reflex"]
