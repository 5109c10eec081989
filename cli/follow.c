#include "cli/follow.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/terminal.h"
#include "controller/status/status.h"
#include "reconcilers/services/tenant/orders.h"

/* No step is missed between two polls, since the timeline has them. */
#define POLL_INTERVAL (250 * MILLISECONDS)

DisplayState display_state_of(const json_t *object)
{
    const json_t *last = json_at(object, "status.lastOperation");
    Operation operation = operation_in(json_at(object, "status"));
    DisplayState display = {json_text_at(last, "state"), NO_PROGRESS,
                            text_or(ready_message(object), "waiting for the operator"),
                            operation.running};

    if (operation.running && json_at(last, "progress"))
        display.progress = (int)json_int_at(last, "progress");
    if (operation.running)
        return display;
    if (is_ready(object))
        display.state = "Ready";
    else if (!is_stalled(object))
        display.state = "Waiting";
    else if (operation.state <= OPERATION_SUCCEEDED)
        display.state = "Stalled";
    return display;
}

typedef struct {
    FILE *out;
    json_t *seen; /* a set of timeline entries */
    char *last;
} StepPrinter;

static void step_printer_done(StepPrinter *printer)
{
    json_decref(printer->seen);
    free(printer->last);
}
DEFINE_AUTO_VALUE(StepPrinter, step_printer_done)

static void print_step(StepPrinter *printer, const char *text)
{
    AUTO(char) *line = terminal_line(text, 0);
    if (printer->out && *line && !streq(line, printer->last)) {
        fprintf(printer->out, "  %s\n", line);
        fflush(printer->out);
    }
    replace_string(&printer->last, TAKE(line));
}

static void print_new_steps(StepPrinter *printer, const json_t *object)
{
    Operation operation = operation_in(json_at(object, "status"));
    AUTO(char) *as_entry = text_clean(operation.description, TIMELINE_ENTRY_MAX);
    JSON_EACH(entry, json_at(object, "status.lastOperation.timeline")) {
        const char *text = json_text_at(entry, "description");
        AUTO(char) *key = format("%s %s %s", operation.id, json_text_at(entry, "at"), text);
        if (json_set_add(printer->seen, key))
            print_step(printer, streq(text, as_entry) ? operation.description : text);
    }
    print_step(printer, ready_message(object));
}

/* Gives the object once it is ready, or NULL once it is gone. */
static int await(const Client *client, Usec timeout, Ref ref, const json_t *start, bool deleting,
                 json_t **ret, Error *error)
{
    Usec deadline = timeout ? clock_now() + timeout : NEVER;
    AUTO(StepPrinter) printer = {NULL, json_object(), xstrdup("")};
    print_new_steps(&printer, start);
    printer.out = client->output ? stderr : stdout;

    do {
        AUTO(json_t) *now = NULL;
        if (kube_find(client->kube, ref, &now, error) < 0) {
            if (error->code == ERROR_DENIED)
                return -1;
            print_step(&printer, error->message);
            continue;
        }
        if (!streq(uid_of(now), uid_of(start)))
            return deleting ? 0 : fail(error, ERROR_NOT_FOUND, "%s was deleted", ref.name);

        print_new_steps(&printer, now);
        if (orders_check_failure(client->kube, now, error) < 0)
            return -1;
        if (!deleting && is_ready(now)) {
            *ret = TAKE(now);
            return 0;
        }
    } while (clock_now() < deadline && stop_sleep(client->stop, POLL_INTERVAL));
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
