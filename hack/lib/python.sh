# shellcheck shell=bash
# Python environments. Source common.sh first.

# need_venv REQUIREMENTS: prints the path of an environment that has them. Each set of requirements
# has its own, so checkouts of different ages can share the cache.
need_venv() {
	local name
	python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
	name=venv-$({ python3 -VV && cat "$1"; } | sha256sum | cut -c-12)
	locked "$name" make_venv "${cache:?}/$name" "$1" >&2 || return
	echo "$cache/$name"
}

make_venv() {
	[[ -f $1/complete ]] && return
	say "Installing ${2#"${root:?}/"}"
	python3 -m venv --clear "$1" &&
		"$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" &&
		touch "$1/complete"
}

# Puts the tools of test/requirements.txt on PATH.
need_python_tools() {
	local venv
	venv=$(need_venv "$root/test/requirements.txt")
	PATH=$venv/bin:$PATH
}
