#include "reconcilers/osm/sessions.h"

#include <utlist.h>

#include "base/text.h"

/* By then its token has run out anyway. */
#define IDLE_MAX (1 * HOURS)

typedef struct Session {
    char *secret;
    Nbi *nbi;
    Usec used_at;
    struct Session *prev, *next;
} Session;

static void drop(Sessions *sessions, Session *session)
{
    DL_DELETE(sessions->list, session);
    nbi_unref(session->nbi);
    free(session->secret);
    free(session);
}

void sessions_done(Sessions *sessions)
{
    while (sessions->list)
        drop(sessions, sessions->list);
}

static bool can_serve(const Session *session, const OsmConnection *connection, bool retry_login)
{
    return osm_connection_equal(nbi_connection(session->nbi), connection) &&
           !(retry_login && nbi_login_rejected(session->nbi));
}

Nbi *sessions_get(Sessions *sessions, const char *secret, Http *http,
                  const OsmConnection *connection, bool retry_login)
{
    LOCKED(&sessions->mutex);
    Usec now = clock_now();
    Nbi *nbi = NULL;
    for (Session *session = sessions->list, *next; session; session = next) {
        next = session->next;
        bool same = streq(session->secret, secret);
        if (same && can_serve(session, connection, retry_login))
            nbi = TAKE(session->nbi);
        if (same || now > session->used_at + IDLE_MAX)
            drop(sessions, session);
    }

    Session *fresh = NEW(Session, xstrdup(secret), nbi ?: nbi_new(http, connection), now);
    DL_APPEND(sessions->list, fresh);
    return nbi_ref(fresh->nbi);
}
