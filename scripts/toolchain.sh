# shellcheck shell=bash
# Sourced by the other scripts: installs environment.yml into the user's cache folder and uses it.

# Leaves $cache/micromamba only once it has matched its published checksum.
fetch_micromamba() {
  local release=https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0
  local url=${ARCHDIFF_MICROMAMBA_RELEASE:-$release}/micromamba-linux-64
  local draft=$cache/micromamba.part published
  local -a get=(curl --fail --silent --show-error --location --retry 3 --connect-timeout 30)

  echo "Fetching $url" >&2
  if ! published=$("${get[@]}" "$url.sha256") || ! "${get[@]}" --output "$draft" "$url"; then
    echo "Cannot fetch micromamba. Install curl, or put micromamba, mamba or conda on PATH." >&2
  elif [[ $(sha256sum <"$draft" | cut -c1-64) != "${published:0:64}" ]]; then
    echo "$url does not match its published checksum, and was not run." >&2
  else
    chmod +x "$draft" && mv "$draft" "$cache/micromamba"
    return
  fi
  rm -f "$draft"
  return 1
}

# install_packages FOLDER PACKAGE...: from conda-forge, unless that was done before.
install_packages() {
  local folder=$1 installer
  shift
  [[ ! -e $folder/.complete ]] || return 0
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -e $folder/.complete ]] || exit 0
    if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
      installer=$cache/micromamba
      [[ -x $installer ]] || fetch_micromamba || exit
      export MAMBA_ROOT_PREFIX=$cache/mamba
    fi
    echo "Installing $folder" >&2
    rm -rf "$folder"
    # `env create` would add the user's channels, and conda's own come with terms to accept.
    "$installer" create --yes --quiet --prefix "$folder" --override-channels \
      --channel conda-forge "$@" >&2 &&
      touch "$folder/.complete"
  ) 9>"$cache/lock"
}

use_toolchain() {
  if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "The pinned toolchain is for Linux on x86-64, and this is $(uname -sm). On another Linux," \
      "install the libraries of environment.yml and run 'cmake --preset default'." >&2
    return 1
  fi

  root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/archdiff
  toolchain=$cache/toolchain-$(sha256sum <"$root/environment.yml" | cut -c1-12)

  local -a packages
  mapfile -t packages < <(sed -n 's/^  - \([^ ]*=[^ ]*\).*/\1/p' "$root/environment.yml")
  install_packages "$toolchain" "${packages[@]}" || return

  export PATH=$toolchain/bin:$PATH
  export CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  export CMAKE_PREFIX_PATH=$toolchain
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  export CCACHE_SLOPPINESS=pch_defines,time_macros # or it passes over precompiled headers
}

use_toolchain
