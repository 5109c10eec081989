#include "controller/runtime/queue.h"

#include <assert.h>
#include <utlist.h>

#include "base/hash.h"

typedef enum {
    READY,
    DELAYED,
    RUNNING,
} State;

typedef struct Item {
    State state;
    Level level;
    bool again; /* added while running */
    int failures;
    Usec time;                /* when it became ready, or is due */
    size_t slot;              /* in the heap, while delayed */
    struct Item *prev, *next; /* in its level's list, while ready */
    UT_hash_handle hh;
    char key[];
} Item;

struct Queue {
    Item *items;
    Item *ready[2];
    size_t depth[2];
    Item **heap; /* the earliest first */
    size_t delayed;
};

static void heap_place(Queue *queue, Item *item, size_t slot)
{
    queue->heap[slot] = item;
    item->slot = slot;
}

/* Puts `item` in the hole at `slot`, and moves it up or down to where it belongs. */
static void heap_settle(Queue *queue, Item *item, size_t slot)
{
    Item **heap = queue->heap;
    for (; slot > 0 && heap[(slot - 1) / 2]->time > item->time; slot = (slot - 1) / 2)
        heap_place(queue, heap[(slot - 1) / 2], slot);

    for (size_t child; (child = 2 * slot + 1) < queue->delayed; slot = child) {
        child += child + 1 < queue->delayed && heap[child + 1]->time < heap[child]->time;
        if (heap[child]->time >= item->time)
            break;
        heap_place(queue, heap[child], slot);
    }
    heap_place(queue, item, slot);
}

static void make_delayed(Queue *queue, Item *item, Usec due)
{
    item->state = DELAYED;
    item->time = due;
    APPEND(queue->heap, queue->delayed, item);
    heap_settle(queue, item, queue->delayed - 1);
}

static void make_ready(Queue *queue, Item *item, Usec now)
{
    item->state = READY;
    item->time = now;
    DL_APPEND(queue->ready[item->level], item);
    queue->depth[item->level]++;
}

/* Takes it out of the heap or list that it is in. */
static void unlink_item(Queue *queue, Item *item)
{
    if (item->state == READY) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a head that is not alone has a next
        DL_DELETE(queue->ready[item->level], item);
        queue->depth[item->level]--;
        return;
    }
    Item *last = queue->heap[--queue->delayed];
    if (last != item)
        heap_settle(queue, last, item->slot);
}

static Item *find(const Queue *queue, const char *key)
{
    Item *item = NULL;
    HASH_FIND_STR(queue->items, key, item);
    return item;
}

Queue *queue_new(void)
{
    return NEW(Queue, 0);
}

void queue_free(Queue *queue)
{
    if (!queue)
        return;
    HASH_FREE_ALL(queue->items, free);
    free(queue->heap);
    free(queue);
}

bool queue_add(Queue *queue, const char *key, Level level, Usec now)
{
    Item *item = find(queue, key);
    bool was_due = item && (item->state == READY || item->again);

    if (!item) {
        size_t length = strlen(key);
        item = xcalloc(1, sizeof *item + length + 1);
        memcpy(item->key, key, length + 1);
        HASH_ADD_KEYPTR(hh, queue->items, item->key, length, item);
        item->level = level;
        make_ready(queue, item, now);
    } else if (item->state == RUNNING) {
        item->again = true;
        item->level = MAX(item->level, level);
    } else if (item->state == DELAYED || level > item->level) {
        unlink_item(queue, item);
        item->level = MAX(item->level, level);
        make_ready(queue, item, now);
    }
    return !was_due;
}

Usec queue_next_due(const Queue *queue)
{
    return queue->delayed > 0 ? queue->heap[0]->time : NEVER;
}

const char *queue_take(Queue *queue, Usec now, Usec *ret_waited)
{
    while (queue_next_due(queue) <= now) {
        Item *due = queue->heap[0];
        unlink_item(queue, due);
        make_ready(queue, due, due->time);
    }

    Item *item = queue->ready[LEVEL_LIVE] ?: queue->ready[LEVEL_BULK];
    if (!item)
        return NULL;
    unlink_item(queue, item);
    item->state = RUNNING;
    *ret_waited = now - item->time;
    return item->key;
}

static Item *find_running(const Queue *queue, const char *key)
{
    Item *item = find(queue, key);
    assert(item && item->state == RUNNING);
    return item;
}

void queue_postponed(Queue *queue, const char *key, Usec delay, Usec now)
{
    Item *item = find_running(queue, key);
    if (item->again) {
        item->again = false;
        make_ready(queue, item, now);
    } else if (delay != NEVER || item->failures > 0) {
        make_delayed(queue, item, delay == NEVER ? NEVER : now + delay);
    } else {
        HASH_DEL(queue->items, item);
        free(item);
    }
}

void queue_done(Queue *queue, const char *key, Usec delay, Usec now)
{
    find_running(queue, key)->failures = 0;
    queue_postponed(queue, key, delay, now);
}

void queue_failed(Queue *queue, const char *key, Usec longest, Usec now)
{
    Item *item = find_running(queue, key);
    Usec delay = MIN(BACKOFF_FIRST << item->failures, BACKOFF_LONGEST);
    item->failures += delay < BACKOFF_LONGEST;
    queue_postponed(queue, key, MIN(delay, longest), now);
}

size_t queue_depth(const Queue *queue, Level level)
{
    return queue->depth[level];
}
