"""The extension modules. Everything else is in pyproject.toml."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("word2vec_fast")
PLATFORM = sysconfig.get_platform()
IS_X86 = PLATFORM.endswith(("x86_64", "amd64", "universal2"))
VECTORISED = ["_inner", "_search", "_products", "_glove", "_topics"]
X86_FLAGS = {
    "avx2": ["-mavx2", "-mfma", "-mprfchw"],
    "avx512": ["-mavx512f", "-mfma", "-mprfchw"],
}
# One instruction set, for a quicker build that stays on this machine.
ONLY = os.environ.get("WORD2VEC_FAST_BUILD_ONLY") or None
# Cython's own code for memory views, which would otherwise be most of every module.
SHARED = "word2vec_fast.kernels._cython"
# Bounds checks and sanitizers, for tests and fuzzing.
CHECKED = os.environ.get("WORD2VEC_FAST_CHECKED") == "1"
# Cython's own argument handling adds zero to a null pointer.
SANITIZERS = CHECKED * [
    "-fsanitize=address,undefined",
    "-fno-sanitize=pointer-overflow",
    "-fno-sanitize-recover=undefined",
]
# Cython repeats always_inline in casts, and GCC cannot see that some of its loops have run.
NOT_OUR_WARNINGS = ["-Wno-attributes", "-Wno-maybe-uninitialized", "-Wno-unknown-warning-option"]
BUILD = Path("build", "checked" if CHECKED else "cython")


class BuildWithZig(build_ext):
    """For Windows. Microsoft's compiler has no vector types, and Zig's Clang comes from PyPI."""

    def build_extension(self, module):
        target = Path(self.get_ext_fullpath(module.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        python = Path(os.environ.get("WINDOWS_PYTHON", sys.base_prefix))  # set to cross-compile
        name = f"python{sysconfig.get_config_var('py_version_nodot')}"
        is_free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
        machine = "aarch64" if PLATFORM.endswith("arm64") else "x86_64"
        command = [sys.executable, "-m", "ziglang", "cc", "-target", f"{machine}-windows-gnu"]
        command += [
            "-shared",
            "-s",
            "-DNDEBUG",
            "-DMS_WIN64",
            *["-DPy_GIL_DISABLED=1"] * is_free_threaded,
        ]
        command += [f"-I{folder}" for folder in [*module.include_dirs, python / "include"]]
        command += [*module.extra_compile_args, *module.sources, "-o", target]
        command += [python / "libs" / f"{name}{'t' * is_free_threaded}.lib"]
        command += [f"-Wl,--out-implib,{Path(self.build_lib).parent / module.name}.lib"]
        subprocess.run(command, check=True)


def extension(name, source, flags=()):
    if PLATFORM.endswith("universal2"):  # the same command also compiles for arm64
        flags = [part for flag in flags for part in ("-Xarch_x86_64", flag)]
    return Extension(
        name,
        [str(source)],
        include_dirs=[str(PACKAGE / "kernels")],
        depends=[path.as_posix() for path in PACKAGE.glob("kernels/*.h")],
        extra_compile_args=[
            *(["-O1", "-g1"] if CHECKED else ["-O1" if name == SHARED else "-O3", "-g0"]),
            *("-ffp-contract=fast", "-fno-math-errno", "-Werror=implicit-function-declaration"),
            *NOT_OUR_WARNINGS,
            *flags,
            *SANITIZERS,
        ],
        extra_link_args=SANITIZERS,
    )


def builds_of(source):
    """A vectorised module is built for each instruction set, with its name as a suffix."""
    name = ".".join(source.with_suffix("").parts)
    if source.stem not in VECTORISED or ONLY in (None, "baseline"):
        yield extension(name, source)
    for suffix, flags in X86_FLAGS.items() if source.stem in VECTORISED and IS_X86 else ():
        if ONLY in (None, suffix):
            renamed = BUILD / f"{source.stem}_{suffix}.pyx"
            if not renamed.exists():
                renamed.write_text(f'include "{source.as_posix()}"\n')
            yield extension(f"{name}_{suffix}", renamed, flags)


def modules():
    BUILD.mkdir(parents=True, exist_ok=True)
    largest_first = sorted(PACKAGE.rglob("*.pyx"), key=lambda source: -source.stat().st_size)
    return cythonize(
        [
            *(module for source in largest_first for module in builds_of(source)),
            extension(SHARED, SHARED.replace(".", "/") + ".c"),
        ],
        build_dir=str(BUILD),
        nthreads=os.cpu_count(),
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "autotestdict": False,
            "freethreading_compatible": True,
        },
    )


if __name__ == "__main__":  # Cython's processes import this file where they do not fork
    setup(
        ext_modules=modules(),
        cmdclass={"build_ext": BuildWithZig} if PLATFORM.startswith("win") else {},
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
