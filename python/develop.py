"""Points the running virtual environment at the package that CMake has staged.

Usage: python develop.py BUILD/python

It does what an editable install would, without compiling the library again.
"""

import re
import shlex
import sys
import sysconfig
from pathlib import Path

# The first line of a script cannot hold a path that is long or has a space, so the shell starts it.
LAUNCHER = """\
#!/bin/sh
'''exec' {python} "$0" "$@"
' '''
import sys
from {module} import {function}
sys.exit({function}())
"""


def main() -> None:
    if sys.prefix == sys.base_prefix:
        sys.exit("develop.py: run this with the Python of a virtual environment")
    staged = Path(sys.argv[1]).resolve()
    Path(sysconfig.get_path("purelib"), "hurray-cpp.pth").write_text(f"{staged}\n")

    project = Path(__file__).parents[1].joinpath("pyproject.toml").read_text()
    for name, module, function in re.findall(
        r'^([\w-]+) = "(hurray\.[\w.]+):(\w+)"$', project, re.M
    ):
        script = Path(sysconfig.get_path("scripts"), name)
        python = shlex.quote(sys.executable)
        script.write_text(LAUNCHER.format(python=python, module=module, function=function))
        script.chmod(0o755)


if __name__ == "__main__":
    main()
