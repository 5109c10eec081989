# shellcheck shell=bash
# The Python tools of test/requirements.txt. Source common.sh first.

# Puts the tools on PATH. Each set of requirements has its own environment, so checkouts of
# different ages can share the cache.
need_python_tools() {
	local venv
	python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
	venv=${cache:?}/venv-$({ python3 -VV && cat "${root:?}/test/requirements.txt"; } | sha256sum | cut -c-12)
	locked venv make_venv "$venv"
	PATH=$venv/bin:$PATH
}

make_venv() {
	[[ -f $1/complete ]] && return
	say "Installing the Python tools"
	python3 -m venv --clear "$1"
	"$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$root/test/requirements.txt"
	touch "$1/complete"
}
