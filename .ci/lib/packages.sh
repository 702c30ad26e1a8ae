# shellcheck shell=bash disable=SC2034
# What each task needs from Debian 12, and how it gets there.

readonly build_packages=(g++ cmake ninja-build pkgconf libabsl-dev libcli11-dev libcpp-httplib-dev
  libedit-dev libgrpc++-dev libprotobuf-dev libspdlog-dev libssl-dev libzookeeper-st-dev
  nlohmann-json3-dev protobuf-compiler protobuf-compiler-grpc)
readonly zookeeper_packages=(zookeeper)
readonly test_packages=("${build_packages[@]}" "${zookeeper_packages[@]}" libcurator-recipes-java
  libgmock-dev libgtest-dev nginx openjdk-17-jdk-headless)
readonly fuzz_packages=(clang-16 libclang-rt-16-dev)
readonly lint_packages=(clang-16 clang-format-16 clang-tidy-16 git shellcheck)

installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Makes these packages usable: installed if we are or can become root, unpacked if not.
require() {
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian, so it is up to you to have the likes of: $*"
    return
  fi
  local package missing=()
  for package; do
    installed "$package" || unpacked "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    say "missing packages: ${missing[*]}"
    if ((EUID == 0)); then
      install_packages env "${missing[@]}"
    elif can_sudo; then
      install_packages sudo "${missing[@]}"
    else
      unpack "${missing[@]}"
    fi
  fi
  use_unpacked
}

# Asks for a password only of an administrator at a terminal.
can_sudo() {
  command -v sudo >/dev/null || return
  sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -Gn) " == *" sudo "* ]] && sudo -v; }
}

# install_packages env|sudo PACKAGE...
install_packages() {
  local apt=("$1" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  "${apt[@]}" update >&2 || say "some package lists are out of date; going on with them"
  "${apt[@]}" install --no-install-recommends --no-remove "${@:2}" >&2
  # The tests start their own nginx, and nobody asked for a web server on port 80.
  if [[ " $* " == *" nginx "* && -d /run/systemd/system ]]; then
    "$1" systemctl disable --now nginx >&2
  fi
}
