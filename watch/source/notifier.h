/* Tells when a tree that was read has changed, by inotify. Thread-safe.
 *
 * A link to a directory that is renamed into place, as git-sync and ConfigMap volumes do it, counts
 * at once. Other changes count once none has followed for NOTIFIER_PAUSE. This is best effort:
 * network file systems send no events and the kernel limits watches, so readers also poll. */
#pragma once

#include "watch/source/tree.h"

#define NOTIFIER_PAUSE (300 * MILLISECONDS)

typedef struct Notifier Notifier;

/* `wake` runs on the notifier's thread, and must not call back into it. */
Notifier *notifier_new(void (*wake)(void *data, const char *key), void *data);
void notifier_free(Notifier *notifier);

/* Watches the directories that the tree has looked at, in place of the key's earlier ones. Ask
 * tree_changed afterwards, for what happened before the watches were set. */
void notifier_follow(Notifier *notifier, const char *key, const Tree *tree);
void notifier_forget(Notifier *notifier, const char *key);
