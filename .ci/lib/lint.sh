# shellcheck shell=bash
# ./dev lint

readonly buf_version=1.75.0

# on_files PATTERN COMMAND...: runs the command on the project's files that match, if there are any.
on_files() {
  git ls-files -z --cached --others --exclude-standard -- "$1" | xargs -0 -r "${@:2}"
}

# Debian has no buf, so it comes from its makers' npm package.
lint_api() {
  local folder=build-lint/buf-$buf_version
  if [[ ! -x $folder/node_modules/.bin/buf ]]; then
    command -v npm >/dev/null || require npm
    npm install --prefix "$folder" --no-audit --no-fund --silent "@bufbuild/buf@$buf_version"
  fi
  "$folder/node_modules/.bin/buf" lint
}

lint_cpp() {
  configure build-lint "${clang[@]:?}" -DZKGATE_FUZZ=ON "${checking_build[@]:?}"
  local generated
  mapfile -t generated < <(ninja -C build-lint -t targets all | grep -oP '^[^/].*\.pb\.h(?=:)')
  compile build-lint "${generated[@]}"
  run-clang-tidy-16 -p build-lint -quiet -j "$(nproc)" '^(?!.*\.pb\.cc$)'
}

command_lint() {
  require "${test_packages[@]:?}" "${lint_packages[@]:?}"
  say clang-format
  on_files '*.h' clang-format-16 --dry-run --Werror
  on_files '*.cc' clang-format-16 --dry-run --Werror
  on_files '*.java' clang-format-16 --dry-run --Werror
  say shellcheck
  on_files '*.sh' shellcheck --external-sources dev .ci/run
  say buf
  lint_api
  say clang-tidy
  lint_cpp
}
