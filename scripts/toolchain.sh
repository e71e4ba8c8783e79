# shellcheck shell=bash
# Sourced by the other scripts: installs environment.yml into the user's cache folder and uses it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/archdiff
toolchain=$cache/toolchain-$(sha256sum <"$root/environment.yml" | cut -c1-12)

install_toolchain() {
  local installer
  installer=$(command -v micromamba || command -v mamba || command -v conda)
  echo "Installing the toolchain in $toolchain" >&2
  rm -rf "$toolchain"
  "$installer" env create --yes --quiet --prefix "$toolchain" --file "$root/environment.yml" >&2
  touch "$toolchain/.complete"
}

mkdir -p "$cache"
(
  flock 9
  [[ -e $toolchain/.complete ]] || install_toolchain
) 9>"$cache/lock"

export PATH=$toolchain/bin:$PATH
export CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
export CMAKE_PREFIX_PATH=$toolchain
export CMAKE_CXX_COMPILER_LAUNCHER=ccache
export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
