"""Answers the requests of `hurray-conformance run --command` with pyhurray."""

from pyhurray_adapter.protocol import main

if __name__ == "__main__":
    main()
