#include "reconcilers/osm/sessions.h"

#include <utlist.h>

#include "base/text.h"
#include "base/thread.h"
#include "controller/runtime/secret.h"
#include "reconcilers/osm/osm.h"

/* By then its token has run out anyway. */
#define IDLE_MAX (1 * HOURS)

typedef struct Session {
    char *secret; /* "namespace/name" */
    Nbi *nbi;
    Usec used_at;
    struct Session *prev, *next;
} Session;

struct Sessions {
    Mutex mutex;
    Session *list; /* the least recently used first */
};

static void session_free(Session *session)
{
    nbi_unref(session->nbi);
    free(session->secret);
    free(session);
}

static void drop(Sessions *sessions, Session *session)
{
    DL_DELETE(sessions->list, session);
    session_free(session);
}

Sessions *sessions_new(void)
{
    return NEW(Sessions, .mutex = MUTEX_INIT);
}

void sessions_free(Sessions *sessions)
{
    while (sessions && sessions->list)
        drop(sessions, sessions->list);
    free(sessions);
}

static bool can_serve(const Session *session, const OsmConnection *connection, bool retry_login)
{
    return osm_connection_equal(nbi_connection(session->nbi), connection) &&
           !(retry_login && nbi_login_rejected(session->nbi));
}

static Nbi *find_or_start(Sessions *sessions, const char *secret, Http *http,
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

int sessions_open(Sessions *sessions, Reconcile *r, Nbi **ret)
{
    const char *name = json_text_at(r->spec, "connectionRef.name");
    AUTO(json_t) *data = NULL;
    AUTO(OsmConnection) connection = {0};
    if (secret_read(r->kube, r->namespace, name, &data, &r->error) < 0)
        return -1;
    if (osm_connection_from_secret(data, &connection, &r->error) < 0)
        return fail_within(&r->error, "Secret %s", name);

    AUTO(char) *secret = ref_key((Ref){&SECRET, r->namespace, name});
    bool asked = status_has_request(&r->status) && *osm_manual_request(r->object);
    *ret = find_or_start(sessions, secret, r->http, &connection, asked);
    return 0;
}
