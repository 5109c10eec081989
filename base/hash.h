/* Hash tables are uthash's, with each item's handle named `hh`. */
#pragma once

#include <uthash.h>

/* Empties a table, and calls `release` on each of its items. */
#define HASH_FREE_ALL(table, release)                                                              \
    do {                                                                                           \
        __auto_type item_ = (table);                                                               \
        HASH_CLEAR(hh, table);                                                                     \
        for (void *next_; item_; item_ = next_) {                                                  \
            next_ = item_->hh.next;                                                                \
            release(item_);                                                                        \
        }                                                                                          \
    } while (0)
