#!/bin/sh
# Usage: embed.sh FILE...
#
# Prints the C that defines CONSOLE_ASSETS of assets.h.
set -eu

echo '#include "server/console/assets.h"'
number=0
for file; do
	number=$((number + 1))
	echo "static const unsigned char asset_${number}[] = {"
	od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
	echo '};'
done

echo 'const Asset CONSOLE_ASSETS[] = {'
number=0
for file; do
	number=$((number + 1))
	printf '{"%s", "\\"%s\\"", asset_%d, sizeof asset_%d},\n' \
		"${file##*/assets/}" "$(sha256sum <"$file" | cut -c-32)" "$number" "$number"
done
echo '{0}};'
