#include "watch/source/notifier.h"

#include <errno.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

/* The kubelet adds the links for a ConfigMap's new keys just after its swap. */
#define SWAP_DELAY (20 * MILLISECONDS)
#define DELAY_MAX (10 * SECONDS)
/* For one key, so that a vast source leaves some of the kernel's allowance to the others. */
#define WATCHES_MAX 8192

#define EVENTS                                                                                     \
    (IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)

typedef struct {
    int descriptor;
    char *path;
} Watched;

typedef struct Follower {
    Notifier *notifier;
    char *key;
    Watched *watched; /* sorted by descriptor */
    size_t count;
    Usec due, latest; /* NEVER while nothing has happened */
    struct Follower *next;
} Follower;

struct Notifier {
    void (*wake)(void *data, const char *key);
    void *data;
    Stop *stop;

    Mutex mutex;
    Fd inotify; /* this and the thread start with the first follower */
    Thread *thread;
    Follower *followers;
    bool warned;
};

static void follower_free(Follower *follower)
{
    for (size_t i = 0; i < follower->count; i++)
        free(follower->watched[i].path);
    free(follower->watched);
    free(follower->key);
    free(follower);
}

Notifier *notifier_new(void (*wake)(void *data, const char *key), void *data)
{
    return NEW(Notifier, wake, data, stop_new(), MUTEX_INIT, .inotify = -1);
}

void notifier_free(Notifier *notifier)
{
    if (!notifier)
        return;
    stop_request(notifier->stop);
    thread_join(notifier->thread);
    for (Follower *follower = notifier->followers, *next; follower; follower = next) {
        next = follower->next;
        follower_free(follower);
    }
    fd_done(&notifier->inotify);
    stop_free(notifier->stop);
    free(notifier);
}

static int compare_watched(const void *a, const void *b)
{
    return ((const Watched *)a)->descriptor - ((const Watched *)b)->descriptor;
}

static const Watched *find_watched(const Follower *follower, int descriptor)
{
    if (follower->count == 0)
        return NULL;
    return bsearch(&(Watched){descriptor}, follower->watched, follower->count, sizeof(Watched),
                   compare_watched);
}

static bool is_swap(const Watched *watched, const struct inotify_event *event)
{
    if (!(event->mask & IN_MOVED_TO) || (event->mask & IN_ISDIR))
        return false;
    struct stat status;
    AUTO(char) *path = path_join(watched->path, event->name);
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void take_event(Notifier *n, const struct inotify_event *event, Usec now)
{
    for (Follower *follower = n->followers; follower; follower = follower->next) {
        const Watched *watched = find_watched(follower, event->wd);
        if (!watched && !(event->mask & IN_Q_OVERFLOW))
            continue;
        Usec delay = watched && is_swap(watched, event) ? SWAP_DELAY : DELAY_MAX;
        follower->latest = MIN(follower->latest, now + delay);
        follower->due = MIN(follower->latest, now + NOTIFIER_PAUSE);
    }
}

static void read_events(Notifier *n)
{
    _Alignas(struct inotify_event) char bytes[16 * KIB];
    LOCKED(&n->mutex);
    ssize_t size = read(n->inotify, bytes, sizeof bytes);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(bytes + at);
        take_event(n, event, clock_now());
        at += (ssize_t)(sizeof *event + event->len);
    }
}

/* Returns when the next is due. */
static Usec wake_due(Notifier *n)
{
    LOCKED(&n->mutex);
    Usec now = clock_now(), next = NEVER;
    for (Follower *follower = n->followers; follower; follower = follower->next) {
        if (follower->due <= now) {
            follower->due = follower->latest = NEVER;
            n->wake(n->data, follower->key);
        }
        next = MIN(next, follower->due);
    }
    return next;
}

static void run(void *data)
{
    Notifier *n = data;
    while (!stop_requested(n->stop)) {
        struct pollfd fds[] = {{n->inotify, POLLIN}, {stop_fd(n->stop), POLLIN}};
        if (poll(fds, COUNT(fds), clock_poll_timeout(wake_due(n))) > 0)
            read_events(n);
    }
}

static void warn_once(Notifier *n, const char *path)
{
    Error error;
    error_set_errno(&error, "inotify");
    if (!n->warned)
        log_warn("cannot watch a source; changes show at its interval", "path", path, "error",
                 error.message);
    n->warned = true;
}

static void add_watch(void *data, const char *path)
{
    Follower *follower = data;
    Notifier *n = follower->notifier;
    if (follower->count == WATCHES_MAX)
        return;

    int descriptor = inotify_add_watch(n->inotify, path, EVENTS | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (descriptor >= 0)
        APPEND(follower->watched, follower->count, (Watched){descriptor, xstrdup(path)});
    else if (errno == ENOSPC)
        warn_once(n, path);
}

static bool is_wanted(const Notifier *n, int descriptor)
{
    for (const Follower *follower = n->followers; follower; follower = follower->next)
        if (find_watched(follower, descriptor))
            return true;
    return false;
}

/* The kernel keeps one watch for a directory, however many keys follow it. */
static void replace_follower(Notifier *n, const char *key, Follower *successor)
{
    Follower *old = n->followers;
    while (old && !streq(old->key, key))
        old = old->next;
    if (successor)
        LL_APPEND(n->followers, successor);
    if (!old)
        return;

    LL_DELETE(n->followers, old);
    for (size_t i = 0; i < old->count; i++)
        if (!is_wanted(n, old->watched[i].descriptor))
            (void)inotify_rm_watch(n->inotify, old->watched[i].descriptor);
    follower_free(old);
}

void notifier_follow(Notifier *notifier, const char *key, const Tree *tree)
{
    LOCKED(&notifier->mutex);
    if (notifier->inotify < 0)
        notifier->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (notifier->inotify < 0) {
        warn_once(notifier, tree_location(tree));
        return;
    }
    if (!notifier->thread)
        notifier->thread = thread_start("inotify", run, notifier);

    Follower *follower = NEW(Follower, notifier, xstrdup(key), .due = NEVER, .latest = NEVER);
    tree_each_directory(tree, add_watch, follower);
    if (follower->count)
        qsort(follower->watched, follower->count, sizeof(Watched), compare_watched);
    replace_follower(notifier, key, follower);
}

void notifier_forget(Notifier *notifier, const char *key)
{
    LOCKED(&notifier->mutex);
    replace_follower(notifier, key, NULL);
}
