/* Brings one package in OSM in line with its archive.
 *
 * The last write sets the digest mark, so after a crash the package looks out of date and is
 * uploaded again. A write that may have arrived is repeated only after a look at OSM. */
#pragma once

#include "reconcilers/osm/package/package.h"
#include "reconcilers/osm/sync/action.h"

typedef enum {
    SEND_ARCHIVE,
    SEND_MARKS,       /* OSM has the content already */
    SEND_STALE_MARKS, /* it has the record, and an instance uses the files as they are */
    SEND_RECORD,      /* the same, but someone has edited the record */
} Sending;

typedef struct {
    const Package *package;
    const Owner *owner;
    const char *scope; /* see Marks; may be NULL */
    Sending sending;
    bool altered; /* it differs in OSM, though its marks say otherwise */
    HttpFile archive;
    Record live; /* as last seen, and owned; `uuid` is NULL while OSM has none */
} Upload;

SyncAction upload_next_action(const Upload *upload);

/* Succeeds once nothing is left to write: upload_next_action then says whether the package is in
 * sync, or has turned out to be someone else's. */
MUST_CHECK int upload_perform(Upload *upload, Nbi *nbi, Error *error);
