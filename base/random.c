#include "base/random.h"

#include <stdio.h>
#include <unistd.h>

static void fill(void *memory, size_t size)
{
    if (getentropy(memory, size) < 0) {
        perror("lastop: getentropy");
        abort();
    }
}

Uuid random_uuid(void)
{
    uint16_t r[8];
    fill(r, sizeof r);
    Uuid uuid;
    /* The fixed bits say version 4, in RFC 4122's variant. */
    (void)snprintf(uuid.text, sizeof uuid.text, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", r[0], r[1],
                   r[2], r[3] & 0x0fff, (r[4] & 0x3fff) | 0x8000, r[5], r[6], r[7]);
    return uuid;
}

Usec random_jitter(Usec duration, int percent)
{
    uint64_t number;
    fill(&number, sizeof number);
    return duration + (Usec)(number % (uint64_t)(duration / 100 * percent + 1));
}
