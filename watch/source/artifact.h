/* A gzipped tar archive that is served over HTTP, as Flux publishes its sources. */
#pragma once

#include "base/http/http.h"
#include "watch/source/snapshot.h"

/* Downloads it, checks it against `digest` ("sha256:…"), and only then unpacks it. */
MUST_CHECK int artifact_fetch(Http *http, const char *url, const char *digest, SnapshotDraft *draft,
                              Error *error);

/* The last step alone. It makes files, directories and links, and never writes through a link. */
MUST_CHECK int artifact_unpack(int fd, const Stop *stop, SnapshotDraft *draft, Error *error);
