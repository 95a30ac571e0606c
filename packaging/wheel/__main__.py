"""Prints the root of the SDK's tree."""

from . import PREFIX

print(PREFIX)
