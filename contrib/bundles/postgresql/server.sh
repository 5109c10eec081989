#!/bin/sh
# Runs the server in $PGDATA, which it makes on the first start.
set -eu

if [ ! -d "$PGDATA" ]; then
	# Made aside, so that a start that is cut short leaves nothing half-built.
	new=$PGDATA.new
	rm -rf "$new"
	initdb --pgdata="$new" --username=postgres --pwfile=/etc/admin/password \
		--auth=scram-sha-256 --encoding=UTF8 --no-instructions
	echo "host all all all scram-sha-256" >"$new/pg_hba.conf"
	mv "$new" "$PGDATA"
fi
# The kubelet opens a volume to its group at each mount, which PostgreSQL refuses.
chmod 700 "$PGDATA"
exec postgres -c listen_addresses='*' -c unix_socket_directories=
