#!/usr/bin/env bash
# Builds the Windows wheel, installs it in a Windows Python under Wine, and runs the tests there.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
for tool in wine micromamba; do
    command -v $tool > /dev/null || { echo "$tool is needed; see docs/development.md"; exit 1; }
done

# Outside the project, because Wine's folder links to the root of the file system.
home=${XDG_CACHE_HOME:-$HOME/.cache}/word2vec-fast/windows
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
export LC_ALL=C.UTF-8 # Wine's encoding of file names; Python's code page stays 1252
# Under Wine, Python needs a valid standard input and output.
python() { : | wine "$home/python/python.exe" "$@" 2>&1 | cat; }

if [ ! -e "$home/ready" ]; then
    rm -rf "$home" && mkdir -p "$WINEPREFIX"
    # Later versions call parts of Windows that Wine 8 lacks.
    micromamba create --yes --quiet --platform win-64 --prefix "$home/python" -c conda-forge python=3.11
    micromamba create --yes --quiet --prefix "$home/linux" -c conda-forge python=3.11 pip
    "$home/linux/bin/pip" install --quiet Cython setuptools ziglang
    wine winecfg -v win10
    python -m ensurepip
    touch "$home/ready"
fi

# A copy, so that the tests import the installed wheel.
rm -rf "$home/source" "$home/wheels" && mkdir "$home/source"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$home/source"
cd "$home/source"
# Zig's own Windows program needs file locks that Wine 8 lacks, so its Linux one compiles.
WINDOWS_PYTHON=$home/python _PYTHON_HOST_PLATFORM=win-amd64 SETUPTOOLS_EXT_SUFFIX=.cp311-win_amd64.pyd \
    "$home/linux/bin/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir ../wheels .
rm -r word2vec_fast
wheel=$(echo ../wheels/*.whl)
python -m pip install --quiet --no-compile --no-warn-script-location \
    "$wheel[test,plot,sklearn,tables]" gensim==4.4.0 pandas POT
python -m pip install --quiet --force-reinstall --no-deps --no-warn-script-location "$wheel"
python -m pytest "$@"
