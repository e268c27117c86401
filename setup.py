"""The extension modules. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("word2vec_fast")
# These are built again for each wider instruction set, with its name as a suffix.
VECTORISED = [PACKAGE / "_inner.pyx", PACKAGE / "kernels" / "_search.pyx"]
X86_FLAGS = {
    "_avx2": ["-mavx2", "-mfma", "-mprfchw"],
    "_avx512": ["-mavx512f", "-mfma", "-mprfchw"],
}
# Bounds checks and sanitizers, for tests and fuzzing.
CHECKED = os.environ.get("WORD2VEC_FAST_CHECKED") == "1"
# Cython's own argument handling adds zero to a null pointer.
SANITIZERS = CHECKED * [
    "-fsanitize=address,undefined",
    "-fno-sanitize=pointer-overflow",
    "-fno-sanitize-recover=undefined",
]
OPTIMISATION = ["-O1", "-g1"] if CHECKED else ["-O3", "-g0"]


def extension(source, suffix):
    return Extension(
        ".".join(source.with_suffix("").parts) + suffix,
        [str(source)],
        include_dirs=[str(PACKAGE / "kernels")],
        depends=[str(path) for path in PACKAGE.glob("kernels/*.h")],
        extra_compile_args=[
            *OPTIMISATION,
            "-ffp-contract=fast",
            "-fno-math-errno",
            "-Wno-attributes",  # Cython repeats always_inline in casts
            *X86_FLAGS.get(suffix, []),
            *SANITIZERS,
        ],
        extra_link_args=SANITIZERS,
    )


def compiled(sources, suffix=""):
    return cythonize(
        [extension(source, suffix) for source in sources],
        build_dir=f"build/{'checked' if CHECKED else 'cython'}{suffix}",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "autotestdict": False,
        },
    )


modules = compiled(sorted(PACKAGE.rglob("*.pyx")))
for suffix in X86_FLAGS if sysconfig.get_platform().endswith("x86_64") else ():
    modules += compiled(VECTORISED, suffix)
setup(ext_modules=modules, options={"build_ext": {"parallel": os.cpu_count()}})
