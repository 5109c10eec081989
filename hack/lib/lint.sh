# shellcheck shell=bash
# The linters. They run in the checkout's root, with the Python tools on PATH.

# Releases of LLVM format and warn differently, so the one that CI has is preferred.
need_linters() {
	llvm=-14
	have "clang-tidy$llvm" || apt-cache show "clang-tidy$llvm" &>/dev/null || llvm=
	need_commands "clang-format$llvm" "clang-tidy$llvm" shellcheck
}

# sources FIND_TEST...: prints the project's files that pass the tests, each ended by a NUL.
sources() {
	find . -type d \( -path ./build -o -path './build-*' -o -name '.?*' ! -name .ci \) -prune \
		-o -type f \( "$@" \) -print0
}

# scripts PATTERN: the same for the executables whose #! line matches.
scripts() {
	# shellcheck disable=SC2016 # The $0 is awk's.
	sources -perm -u+x -exec awk -v line="^#!.*$1" 'NR == 1 { exit $0 !~ line }' {} \;
}

lint_clang_format() {
	sources -name '*.[ch]' | xargs -0 "clang-format$llvm" --dry-run --Werror
}

# lint_clang_tidy STATES: the analyzer leaves a function after exploring that many states.
lint_clang_tidy() {
	local flags=(-Wno-unknown-warning-option -Xclang -analyzer-config -Xclang "max-nodes=$1")
	sources -name '*.c' |
		xargs -0 -n 1 -P "$(nproc)" "clang-tidy$llvm" -p build-asan --quiet \
			--warnings-as-errors '*' "${flags[@]/#/--extra-arg=}" 2>&1 |
		sed -E '/^[0-9]+ warnings? generated/d'
}

lint_ruff() {
	{ sources -name '*.py' && scripts python; } | xargs -0 ruff check --quiet
}

lint_ruff_format() {
	{ sources -name '*.py' && scripts python; } | xargs -0 ruff format --quiet --diff
}

lint_shellcheck() {
	{ sources -name '*.sh' && scripts 'sh$'; } | xargs -0 shellcheck --external-sources
}

lint_mypy() {
	{ sources -path './contrib/*.py' && scripts python; } | sort -zu |
		xargs -0 mypy --no-error-summary --scripts-are-modules test/bench test/harness test/osmsim
}

lint_tsc() {
	"$(hack/npm-tools)/.bin/tsc" --project server/console
}

lint_prettier() {
	"$(hack/npm-tools)/.bin/prettier" --log-level warn --check 'server/console/**/*.{css,html,js,json,ts}'
}
