/* A package as a tar.gz. The same contents always give the same bytes. */
#pragma once

#include "reconcilers/osm/package/contents.h"

/* Writes at the descriptor's position, with `top` as the one top directory, and adds checksums.txt.
 * ERROR_CONFLICT says that a file is no longer what contents_read saw. */
MUST_CHECK int archive_pack(const Contents *contents, Tree *tree, const char *top, int fd,
                            Error *error);

/* A file under $TMPDIR that has no name, and so goes when it is closed or the process dies. */
MUST_CHECK int archive_open_spool(int *ret_fd, Error *error);
