#include "reconcilers/services/flight.h"

#include "base/hash.h"
#include "base/thread.h"

typedef struct {
    char *name;
    Flight *flight;
    UT_hash_handle hh;
} Entry;

struct Flights {
    Mutex mutex;
    Entry *entries;
};

void flight_free(Flight *flight)
{
    if (flight)
        record_done(&flight->record);
    free(flight);
}

static void entry_free(Entry *entry)
{
    flight_free(entry->flight);
    free(entry->name);
    free(entry);
}

Flights *flights_new(void)
{
    return NEW(Flights, MUTEX_INIT);
}

void flights_free(Flights *flights)
{
    if (!flights)
        return;
    HASH_FREE_ALL(flights->entries, entry_free);
    free(flights);
}

static char *entry_name(const Resource *resource, const char *key)
{
    return format("%s/%s", resource->kind, key);
}

Flight *flights_take(Flights *flights, const Resource *resource, const char *key)
{
    AUTO(char) *name = entry_name(resource, key);
    LOCKED(&flights->mutex);
    Entry *entry = NULL;
    HASH_FIND_STR(flights->entries, name, entry);
    if (!entry)
        return NULL;

    Flight *flight = TAKE(entry->flight);
    HASH_DEL(flights->entries, entry);
    entry_free(entry);
    return flight;
}

void flights_put(Flights *flights, const Resource *resource, const char *key, Flight *owned)
{
    Entry *entry = NEW(Entry, entry_name(resource, key), owned);
    LOCKED(&flights->mutex);
    HASH_ADD_KEYPTR(hh, flights->entries, entry->name, strlen(entry->name), entry);
}
