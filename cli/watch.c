/* `lastop watch`: progress bars on a terminal, and a line for each change elsewhere. */

#include <stdio.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/terminal.h"
#include "watch/kube/informer.h"

#define FRAME_TIME (100 * MILLISECONDS)
#define ENTER_FULL_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_FULL_SCREEN "\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

typedef struct {
    Resource resource;
    Cache *cache;
    Informer *informer;
} Watched;

typedef struct {
    Client client;
    const char *name; /* the operand without its kind */
    Watched *kinds;
    size_t kind_count;

    Mutex mutex;
    bool full_screen, changed;
    json_t *rows; /* by title: {title, state, progress, message, rank} */
} View;

/* Its rank sorts running operations first, then what is not ready, and within each the latest. */
static json_t *row_of(const json_t *object, const char *title)
{
    DisplayState display = display_state_of(object);
    const char *since = json_text_at(object, display.running ? "status.lastOperation.startedAt"
                                                             : "status.lastOperation.updatedAt");
    AUTO(char) *rank = format("%d%s", display.running ? 2 : !streq(display.state, "Ready"), since);
    return json_pack("{ss ss si ss ss}", "title", title, "state", display.state, "progress",
                     display.progress, "message", display.message, "rank", rank);
}

static void print_change(const View *view, const json_t *object, const char *title,
                         const json_t *row)
{
    if (view->client.output) {
        fputs(streq(view->client.output, "yaml") ? "---\n" : "", stdout);
        client_print(&view->client, object);
    } else {
        AUTO(char) *message = terminal_line(json_text_at(row, "message"), 0);
        terminal_print("%s %s %s%s%s\n", time_text(clock_wall()).text, title,
                       row ? json_text_at(row, "state") : "Deleted", row ? ": " : "", message);
    }
    if (fflush(stdout) != 0)
        stop_request(view->client.stop);
}

static void on_change(void *data, const Change *change)
{
    View *view = data;
    AUTO(json_t) *object = NULL;
    Error ignored;
    if (object_parse(change->after ?: change->before, &object, &ignored) < 0)
        return;
    if (!is_empty(view->name) && !streq(view->name, name_of(object)))
        return;

    AUTO(char) *name = title_of(object);
    AUTO(char) *title =
        view->client.all_namespaces ? format("%s/%s", namespace_of(object), name) : xstrdup(name);
    AUTO(json_t) *row = change->after ? row_of(object, title) : NULL;
    LOCKED(&view->mutex);
    if (json_equal(row, json_object_get(view->rows, title)))
        return;
    if (row)
        json_object_set(view->rows, title, row);
    else
        json_object_del(view->rows, title);

    view->changed = true;
    if (!view->full_screen)
        print_change(view, object, title, row);
}

static int by_rank(const json_t *one, const json_t *other)
{
    return strcmp(json_text_at(other, "rank"), json_text_at(one, "rank"))
               ?: strcmp(json_text_at(one, "title"), json_text_at(other, "title"));
}

static void draw(const View *view, Screen screen)
{
    AUTO(json_t) *rows = json_array();
    JSON_EACH_MEMBER(title, row, view->rows)
        json_array_append(rows, row);
    AUTO(json_t) *sorted = json_sorted(rows, NULL, by_rank);

    size_t count = json_array_size(rows);
    size_t shown = MIN(count, (size_t)MAX(screen.rows - 3, 1));
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, "NAME", "STATE", "PROGRESS", "DESCRIPTION");
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(sorted, i);
        AUTO(char) *bar = terminal_bar((int)json_int_at(row, "progress"));
        AUTO(char) *name = terminal_line(json_text_at(row, "title"), screen.columns / 3);
        TABLE_ADD(table, name, json_text_at(row, "state"), bar, json_text_at(row, "message"));
    }

    fputs(CLEAR_SCREEN, stdout);
    table_print(table, "", screen.columns);
    if (count == 0)
        printf("Nothing yet in %s.\n", text_or(view->client.namespace, "any namespace"));
    else if (shown < count)
        printf("and %zu more\n", count - shown);
    fflush(stdout);
}

static void run_full_screen(View *view)
{
    Screen drawn = {0};
    fputs(ENTER_FULL_SCREEN, stdout);
    while (stop_sleep(view->client.stop, FRAME_TIME)) {
        Screen screen = terminal_screen();
        LOCKED(&view->mutex);
        if (view->changed || screen.columns != drawn.columns || screen.rows != drawn.rows)
            draw(view, drawn = screen);
        view->changed = false;
    }
    fputs(LEAVE_FULL_SCREEN, stdout);
}

/* Every spelling that kubectl takes, for one of the API's list of resources. */
static bool is_called(const json_t *entry, const char *word)
{
    return !strcasecmp(word, json_text_at(entry, "kind")) ||
           !strcasecmp(word, json_text_at(entry, "name")) ||
           json_contains(json_at(entry, "shortNames"), word);
}

/* The cluster says which kinds it has. Those that the user may not list are left out. */
static int find_kinds(View *view, const json_t *group, Error *error)
{
    const Client *client = &view->client;
    const char *slash = client->name ? strchr(client->name, '/') : NULL;
    AUTO(char) *kind = slash ? xstrndup(client->name, strcspn(client->name, "./")) : NULL;
    view->name = slash ? slash + 1 : client->name;

    error_set(error, ERROR_NOT_FOUND, "this cluster has none of lastop's kinds; is it installed?");
    if (kind && json_at(group, "resources"))
        error_set(error, ERROR_NOT_FOUND, "%s is none of lastop's namespaced kinds", kind);
    JSON_EACH(entry, json_at(group, "resources")) {
        Resource resource = {LASTOP_API, json_text_at(entry, "kind"), json_text_at(entry, "name")};
        AUTO(json_t) *sample = NULL;
        if (!json_contains(json_at(entry, "categories"), "lastop") ||
            (kind && !is_called(entry, kind)))
            continue;
        if (kube_list(client->kube, (Ref){&resource, client->namespace}, NULL, 1, &sample, error) ==
            0)
            APPEND(view->kinds, view->kind_count, (Watched){resource});
        else if (error->code != ERROR_DENIED)
            return -1;
    }
    return view->kind_count > 0 ? 0 : -1;
}

static void show_until_stopped(View *view)
{
    const Client *client = &view->client;
    view->full_screen = terminal_screen().rows > 0 && !client->output;
    log_set_level("warn");
    ARRAY_EACH(kind, view->kinds, view->kind_count) {
        cache_listen(kind->cache = cache_new(), on_change, view);
        kind->informer =
            informer_start(client->kube, (Ref){&kind->resource, client->namespace}, kind->cache);
    }
    if (view->full_screen)
        run_full_screen(view);
    else
        stop_sleep(client->stop, NEVER);
    ARRAY_EACH(kind, view->kinds, view->kind_count) {
        informer_free(kind->informer);
        cache_free(kind->cache);
    }
}

static int watch(void *options, Error *error)
{
    static const Resource discovery = {LASTOP_API, .plural = "", .cluster_scoped = true};
    View *view = options;
    const Client *client = &view->client;
    AUTO(json_t) *group = NULL;
    if (kube_call_json(client->kube, &(KubeCall){.ref = {&discovery}}, &group, error) < 0 &&
        error->code != ERROR_NOT_FOUND)
        return -1;
    AUTO(json_t) *rows = json_object();
    view->rows = rows;
    int result = find_kinds(view, group, error);
    if (result == 0)
        show_until_stopped(view);
    free(view->kinds);
    return result;
}

int command_watch(int argc, char **argv)
{
    View view = {.mutex = MUTEX_INIT};
    const Flag flags[] = {OUTPUT_FLAG(view.client),
                          ALL_NAMESPACES_FLAG(view.client),
                          CLUSTER_FLAGS(view.client),
                          {0}};
    Usage usage = {"lastop watch",
                   "Show every operation, live, until interrupted: progress bars on a terminal, "
                   "and elsewhere a line for each change.",
                   "[[KIND/]NAME]",
                   &view.client.name,
                   flags,
                   "lastop watch --all-namespaces\nlastop watch osmrepository/edge"};
    return client_main(&view.client, &usage, argc, argv, watch);
}
