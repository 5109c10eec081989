#include "cli/follow.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "controller/status/last_operation.h"
#include "reconcilers/services/services.h"

/* No step is missed between two looks, since the timeline has them. */
#define LOOK_INTERVAL (250 * MILLISECONDS)

char *title_of(const json_t *object)
{
    char *title = format("%s/%s", json_text_at(object, "kind"), name_of(object));
    for (char *at = title; *at != '/'; at++)
        *at = (char)tolower((unsigned char)*at);
    return title;
}

Standing standing_of(const json_t *object)
{
    const json_t *last = json_at(object, "status.lastOperation");
    Operation operation = operation_in(json_at(object, "status"));
    Standing standing = {json_text_at(last, "state"), NO_PROGRESS,
                         text_or(ready_message(object), "waiting for the operator"),
                         operation.running};

    if (operation.running && json_at(last, "progress"))
        standing.progress = (int)json_int_at(last, "progress");
    if (operation.running)
        return standing;
    if (is_ready(object))
        standing.state = "Ready";
    else if (!is_stalled(object))
        standing.state = "Waiting";
    else if (operation.state <= OPERATION_SUCCEEDED)
        standing.state = "Stalled";
    return standing;
}

bool is_cleaning_up(const json_t *object)
{
    Operation operation = operation_in(json_at(object, "status"));
    return operation.running && streq(operation.reason, "OrphanMitigation");
}

int instance_check_can_bind(const json_t *instance, Error *error)
{
    if (is_deleting(instance))
        return fail(error, ERROR_FAILED, "instance %s is being deleted", name_of(instance));
    if (!json_bool_at(instance, "status.provisioned") &&
        (is_stalled(instance) || is_cleaning_up(instance)))
        return fail(error, ERROR_FAILED, "instance %s is not provisioned: %s", name_of(instance),
                    ready_message(instance));
    if (json_bool_at(instance, "status.unusable") && is_stalled(instance))
        return fail(error, ERROR_FAILED, "instance %s is unusable: %s", name_of(instance),
                    ready_message(instance));
    return 0;
}

/* Fails if a resource has failed, although the operator may still be at work on it. A binding
 * waits for its instance without end, so it fails with that. */
static int check_failure(const Client *client, const json_t *object, Error *error)
{
    Operation operation = operation_in(json_at(object, "status"));
    if (is_stalled(object))
        return fail(error, ERROR_FAILED, "%s: %s", name_of(object), ready_message(object));
    /* Orphan, which ends the clean-up, is not in effect until the operator has seen the deletion.
     */
    bool is_abandoned =
        is_deleting(object) && streq(json_text_at(object, "spec.deletionPolicy"), "Orphan");
    if (is_cleaning_up(object) && !is_abandoned)
        return fail(error, ERROR_FAILED, "%s: %s; the clean-up goes on", name_of(object),
                    operation.description);

    Ref ref = {&SERVICE_INSTANCE, client->namespace, json_text_at(object, "spec.instanceRef.name")};
    if (!*ref.name || *operation.id || is_deleting(object))
        return 0;
    AUTO(json_t) *instance = NULL;
    if (kube_get(client->kube, ref, &instance, error) < 0)
        return error->code == ERROR_NOT_FOUND ? -1 : 0;
    return instance_check_can_bind(instance, error);
}

typedef struct {
    FILE *out;
    json_t *seen; /* a set of timeline entries */
    char *last;
} Teller;

static void teller_done(Teller *teller)
{
    json_decref(teller->seen);
    free(teller->last);
}
DEFINE_AUTO_VALUE(Teller, teller_done)

static void say(Teller *teller, const char *text)
{
    AUTO(char) *line = terminal_line(text, 0);
    if (teller->out && *line && !streq(line, teller->last)) {
        fprintf(teller->out, "  %s\n", line);
        fflush(teller->out);
    }
    replace_string(&teller->last, TAKE(line));
}

static void tell_news(Teller *teller, const json_t *object)
{
    Operation operation = operation_in(json_at(object, "status"));
    AUTO(char) *as_entry = text_clean(operation.description, TIMELINE_ENTRY_MAX);
    JSON_EACH(entry, json_at(object, "status.lastOperation.timeline")) {
        const char *text = json_text_at(entry, "description");
        AUTO(char) *key = format("%s %s %s", operation.id, json_text_at(entry, "at"), text);
        if (!json_object_get(teller->seen, key))
            say(teller, streq(text, as_entry) ? operation.description : text);
        json_object_set_new(teller->seen, key, json_true());
    }
    say(teller, ready_message(object));
}

/* Gives the object once it is ready, or NULL once it is gone. */
static int await(const Client *client, Usec timeout, Ref ref, const json_t *start, bool deleting,
                 json_t **ret, Error *error)
{
    Usec deadline = timeout ? clock_now() + timeout : NEVER;
    AUTO(Teller) teller = {NULL, json_object(), xstrdup("")};
    tell_news(&teller, start);
    teller.out = client->output ? stderr : stdout;

    do {
        AUTO(json_t) *now = NULL;
        if (kube_find(client->kube, ref, &now, error) < 0) {
            if (error->code == ERROR_DENIED)
                return -1;
            say(&teller, error->message);
            continue;
        }
        if (!streq(uid_of(now), uid_of(start)))
            return deleting ? 0 : fail(error, ERROR_NOT_FOUND, "%s was deleted", ref.name);

        tell_news(&teller, now);
        if (check_failure(client, now, error) < 0)
            return -1;
        if (!deleting && is_ready(now)) {
            *ret = TAKE(now);
            return 0;
        }
    } while (clock_now() < deadline && stop_sleep(client->stop, LOOK_INTERVAL));
    return fail(error, ERROR_CANCELLED, "stopped waiting for %s; its operation goes on", ref.name);
}

int follow_creation(const Client *client, Wait wait, const Resource *resource, const json_t *object,
                    Error *error)
{
    if (!wait.wanted || !client->output)
        client_report(client, object, "created");
    if (!wait.wanted)
        return 0;

    AUTO(json_t) *ready = NULL;
    if (await(client, wait.timeout, ref_to(resource, object), object, false, &ready, error) < 0)
        return -1;
    client_report(client, ready, "is ready");
    return 0;
}

int follow_deletion(const Client *client, Wait wait, const Resource *resource, const json_t *object,
                    Error *error)
{
    Ref ref = ref_to(resource, object);
    if (kube_delete(client->kube, ref, uid_of(object), error) < 0)
        return -1;
    client_report(client, object, "is being deleted");
    if (!wait.wanted)
        return 0;

    if (await(client, wait.timeout, ref, object, true, NULL, error) < 0)
        return -1;
    if (!client->output)
        client_report(client, object, "is gone");
    return 0;
}
