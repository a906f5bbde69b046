"""The released pyhurray package behind the suite's pipe protocol.

Every verdict is the package's own. Where its API cannot express a request or show an answer, the
reply is `unsupported`, so that this adapter neither hides a fault nor causes one.
"""
