# flake8: noqa
# This file lies in a worktree, and `flake8 .` walks into hidden and ignored folders.
"""Leads Python's imports from the real tree to a copy or a worktree of it.

An editable install names the real tree, in a .pth file or in an import hook. Python runs this
file after those, in whichever environment it was started from.
"""

import os
import sys
from importlib import machinery, util

REAL = [os.environ[name] for name in ("TENTER_REAL_TREE", "TENTER_CHECKOUT") if name in os.environ]
COPY = os.environ.get("TENTER_COPY")


def is_within(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def is_installed(path, tree):
    prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
    environments = [prefix for prefix in prefixes if prefix.startswith(tree + os.sep)]
    if "site-packages" in path.split(os.sep) or any(is_within(path, e) for e in environments):
        return True
    while len(path) > len(tree):
        if os.path.exists(os.path.join(path, "pyvenv.cfg")):
            return True
        path = os.path.dirname(path)
    return False


def in_copy(path):
    if not isinstance(path, str) or not os.path.isabs(path):
        return path
    real = os.path.realpath(path)
    if is_within(real, COPY):
        return path
    for tree in REAL:
        if is_within(real, tree) and not is_installed(real, tree):
            return COPY + real[len(tree) :]
    return path


def find_in_copy(folder):
    """A path hook, for folders that join sys.path or a package's __path__ later."""
    moved = in_copy(folder)
    if moved == folder:
        raise ImportError
    return machinery.FileFinder(
        moved,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    )


def redirected(find_spec):
    def find(name, *args, **kwargs):
        spec = find_spec(name, *args, **kwargs)
        if spec is None or in_copy(spec.origin) == spec.origin:
            return spec
        moved = in_copy(spec.origin)
        return util.spec_from_file_location(name, moved) if os.path.exists(moved) else None

    return find


def run_the_one_that_this_hides():
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, ours)


if REAL and COPY:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder if folder == here else in_copy(folder) for folder in sys.path]
    sys.path_hooks.insert(0, find_in_copy)
    sys.path_importer_cache.clear()
    standard = (machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder)
    for finder in sys.meta_path:
        if finder not in standard and hasattr(finder, "find_spec"):
            finder.find_spec = redirected(finder.find_spec)
if __name__ == "sitecustomize":
    run_the_one_that_this_hides()
