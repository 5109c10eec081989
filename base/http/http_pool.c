#include "base/http/http_pool.h"

#include <utlist.h>

#include "base/text.h"

#define IDLE_COUNT_MAX 32
/* Shorter than the time after which common NATs and load balancers forget a connection. */
#define IDLE_TIME_MAX (50 * SECONDS)

static Connection *connection_new(const char *peer)
{
    Connection *connection = NEW(Connection, .peer = xstrdup(peer), .multi = curl_multi_init(),
                                 .easy = curl_easy_init());
    if (!connection->multi || !connection->easy)
        abort();
    curl_multi_setopt(connection->multi, CURLMOPT_MAXCONNECTS, 1L);
    return connection;
}

static void close_all(Connection *list)
{
    for (Connection *next; list; list = next) {
        next = list->next;
        curl_easy_cleanup(list->easy);
        curl_multi_cleanup(list->multi);
        free(list->resolved);
        free(list->peer);
        free(list);
    }
}

/* Unlinks the connections that are too old, too many, or to `dead_peer`. */
static Connection *unlink_unwanted(Pool *pool, const char *dead_peer)
{
    LOCKED(&pool->mutex);
    Connection *unwanted = NULL, *connection, *next;
    Usec oldest = clock_now() - IDLE_TIME_MAX;
    size_t kept = 0;

    DL_FOREACH_SAFE(pool->idle, connection, next) {
        if (connection->idle_since < oldest || streq(connection->peer, dead_peer) ||
            ++kept > IDLE_COUNT_MAX) {
            DL_DELETE(pool->idle, connection);
            LL_PREPEND(unwanted, connection);
        }
    }
    return unwanted;
}

void pool_done(Pool *pool)
{
    close_all(TAKE(pool->idle));
}

void pool_close_old(Pool *pool)
{
    close_all(unlink_unwanted(pool, ""));
}

Connection *pool_take(Pool *pool, const char *peer)
{
    pool_close_old(pool);

    LOCKED(&pool->mutex);
    for (Connection *connection = pool->idle; connection; connection = connection->next)
        if (streq(connection->peer, peer)) {
            DL_DELETE(pool->idle, connection);
            return connection;
        }
    return connection_new(peer);
}

void pool_give_back(Pool *pool, Connection *connection)
{
    curl_easy_reset(connection->easy);
    connection->idle_since = clock_now();

    LOCKED(&pool->mutex);
    DL_PREPEND(pool->idle, connection);
}

void pool_discard(Pool *pool, Connection *connection)
{
    connection->next = unlink_unwanted(pool, connection->peer);
    close_all(connection);
}
