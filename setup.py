"""The extension modules. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("word2vec_fast")
X86_FLAGS = {
    "_inner_avx2": ["-mavx2", "-mfma", "-mprfchw"],
    "_inner_avx512": ["-mavx512f", "-mfma", "-mprfchw"],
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


def extension(source):
    flags = X86_FLAGS.get(source.stem, [])
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(PACKAGE / "kernels")],
        depends=[str(path) for path in PACKAGE.glob("kernels/*.h")],
        extra_compile_args=[
            *OPTIMISATION,
            "-ffp-contract=fast",
            "-fno-math-errno",
            *flags,
            *SANITIZERS,
        ],
        extra_link_args=SANITIZERS,
    )


is_x86 = sysconfig.get_platform().endswith("x86_64")
sources = [s for s in sorted(PACKAGE.rglob("*.pyx")) if is_x86 or s.stem not in X86_FLAGS]
setup(
    ext_modules=cythonize(
        [extension(source) for source in sources],
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
