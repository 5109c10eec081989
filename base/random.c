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
    uint8_t bytes[16];
    fill(bytes, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; /* version 4 */
    bytes[8] = (bytes[8] & 0x3f) | 0x80; /* RFC 4122's variant */

    Uuid uuid;
    char *at = uuid.text;
    for (size_t i = 0; i < sizeof bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        at += snprintf(at, 3, "%02x", bytes[i]);
    }
    return uuid;
}

Usec random_jitter(Usec duration, int percent)
{
    uint64_t number;
    fill(&number, sizeof number);
    return duration + (Usec)(number % (uint64_t)(duration / 100 * percent + 1));
}
