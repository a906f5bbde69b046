"""The testee behind `hurray-conformance run --python MODULE` (docs/python-suite.md).

It runs in the environment of the package under test, so it imports nothing of this project, and
NumPy, SciPy and PyTorch only where they are installed. Every verdict is the package's own: where
its API cannot express a request or show an answer, the reply says so.
"""
