"""Points editable installs of the project at the checkout that this file belongs to."""

import os
import sys


def _redirect() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(here, "folders"), "rb") as file:
        checkout, *others = os.fsdecode(file.read()).split("\0")

    def is_in(path: str, folder: str) -> bool:
        return path == folder or path.startswith(folder + os.sep)

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        stays = [checkout, checkout + ".own", os.path.realpath(sys.prefix)]
        if not os.path.isabs(path) or any(is_in(real, folder) for folder in stays):
            return path
        for folder in sorted(others, key=len, reverse=True):
            if is_in(real, folder):
                twin = checkout + real[len(folder) :]
                is_package_store = os.path.basename(real).endswith("-packages")
                return path if is_package_store and not os.path.exists(twin) else twin
        return path

    sys.path[:] = [moved(entry) for entry in sys.path if entry != here]
    for name, module in list(sys.modules.items()):
        # setuptools keeps the folders of an editable install in a module of its own.
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [moved(path) for path in paths]


_redirect()

# This file hides the system's module of the same name, which must still run.
_this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules[__name__] = _this
