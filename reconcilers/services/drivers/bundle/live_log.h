/* A running bundle's log, read with the caller's own rights and masked. */
#pragma once

#include "watch/kube/client.h"

/* Gives `print` each line with its newline, until that returns false. With `follow` it goes on
 * until the pod ends. Being stopped is no failure. */
MUST_CHECK int live_log_read(Kube *kube, const char *operation_id, bool follow,
                             bool (*print)(const char *line), Error *error);
