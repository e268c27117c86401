#!/usr/bin/env bash
# Cross-compiles every module for both kinds of Mac, and runs the NEON kernels under qemu.
set -euo pipefail
cd "$(dirname "$0")/.."
home=$PWD/build/ports
if [ ! -e "$home/tools" ]; then
    python3 -m venv "$home/tools"
    "$home/tools/bin/pip" install --quiet --upgrade Cython setuptools ziglang
fi

# build PLATFORM CONDA_PLATFORM COMPILER LINKER_FLAGS [PACKAGE...]
build() {
    local python=$home/$2/python
    [ -e "$python" ] ||
        micromamba create --yes --platform "$2" --prefix "$python" -c conda-forge python=3.13 "${@:5}"
    _PYTHON_HOST_PLATFORM=$1 SETUPTOOLS_EXT_SUFFIX=.so CC=$3 LDSHARED="$3 -shared $4" \
        CFLAGS="-DNDEBUG -I$(echo "$python"/include/python3*)" \
        "$home/tools/bin/python" setup.py --quiet build --build-base "$home/$2" --build-lib "$home/$2/lib"
    echo "$1: built $(find "$home/$2/lib" -name '*.so' | wc -l) modules"
}

zig="$home/tools/bin/python -m ziglang cc -target"
build macosx-11.0-arm64 osx-arm64 "$zig aarch64-macos" "-undefined dynamic_lookup"
build macosx-11.0-x86_64 osx-64 "$zig x86_64-macos" "-undefined dynamic_lookup"

build linux-aarch64 linux-aarch64 aarch64-linux-gnu-gcc "" \
    hypothesis lazy_loader numpy psutil pytest scipy smart_open threadpoolctl tqdm
tests=$PWD/tests
cd "$home/linux-aarch64/lib"
# On qemu's default processor, NumPy's own matrix products come out wrong.
qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu ../python/bin/python -m pytest --quiet -p no:cacheprovider \
    "$tests"/test_{kernel,sampling,tokeniser,counted,serving}.py -k "not (command or planted or approximate)"
