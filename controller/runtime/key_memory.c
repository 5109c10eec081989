#include "controller/runtime/key_memory.h"

#include "base/text.h"
#include "controller/runtime/queue.h"

void key_memory_free(KeyMemory *memory)
{
    key_memory_set_operation(memory, NULL, NULL);
    free(memory->failed_version);
    free(memory->key);
    free(memory);
}

void key_memory_set_operation(KeyMemory *memory, void *owned, void (*release)(void *owned))
{
    if (memory->operation)
        memory->release(memory->operation);
    memory->operation = owned;
    memory->release = release;
}

void write_backoff_failed(KeyMemory *memory, const char *version, Usec longest, Usec now)
{
    replace_string(&memory->failed_version, xstrdup(version));
    memory->write_delay = MIN(MAX(2 * memory->write_delay, BACKOFF_FIRST), longest);
    memory->write_retry_at = now + memory->write_delay;
}

void write_backoff_reset(KeyMemory *memory)
{
    free(TAKE(memory->failed_version));
    memory->write_delay = 0;
}

Usec write_backoff_left(const KeyMemory *memory, const char *version, Usec now)
{
    bool is_unchanged = memory->failed_version && streq(memory->failed_version, version);
    return is_unchanged ? MAX(memory->write_retry_at - now, 0) : 0;
}
