"""Reads descriptors, streams and files with the generator's own code.

Unlike a reader, this goes on past a fault for as long as the bytes make sense, and so can tell
whether an input breaks one clause or several.
"""

from . import containers, descriptors
from .containers import Located
from .cursor import Cursor, Invalid, faults_of, strictly

__all__ = ["Cursor", "Invalid", "Located", "containers", "descriptors", "faults_of", "strictly"]
