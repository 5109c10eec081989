/* `lastop watch`: a board of progress bars on a terminal, and a line for each change elsewhere. */

#include <stdio.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "watch/kube/informer.h"

#define FRAME_TIME (100 * MILLISECONDS)
#define ENTER_BOARD "\033[?1049h\033[?25l"
#define LEAVE_BOARD "\033[?25h\033[?1049l"
#define CLEAR_BOARD "\033[H\033[J"

typedef struct {
    Resource resource;
    Cache *cache;
    Informer *informer;
} Watched;

typedef struct {
    Client client;
    const char *name; /* the operand without its kind */
    Watched **kinds;
    size_t kind_count;

    Mutex mutex;
    bool on_board, changed;
    json_t *rows; /* by title: {title, state, progress, message, rank} */
} Board;

/* Sorts running operations first, then what needs a look, and within each the latest first. */
static char *rank_of(const json_t *object, Standing standing)
{
    const char *since = json_text_at(object, standing.running ? "status.lastOperation.startedAt"
                                                              : "status.lastOperation.updatedAt");
    return format("%d%s", standing.running ? 2 : !streq(standing.state, "Ready"), since);
}

static json_t *row_of(const json_t *object, const char *title)
{
    Standing standing = standing_of(object);
    AUTO(char) *rank = rank_of(object, standing);
    return json_pack("{ss ss si ss ss}", "title", title, "state", standing.state, "progress",
                     standing.progress, "message", standing.message, "rank", rank);
}

static void print_change(const Board *board, const json_t *object, const char *title,
                         const json_t *row)
{
    if (board->client.output) {
        fputs(streq(board->client.output, "yaml") ? "---\n" : "", stdout);
        output_print(board->client.output, object);
    } else {
        AUTO(char) *message = terminal_line(json_text_at(row, "message"), 0);
        terminal_print("%s %s %s%s%s\n", time_text(clock_wall()).text, title,
                       row ? json_text_at(row, "state") : "Deleted", row ? ": " : "", message);
    }
    if (fflush(stdout) != 0)
        stop_request(board->client.stop);
}

static void on_change(void *data, const Change *change)
{
    Board *board = data;
    AUTO(json_t) *object = NULL;
    Error ignored;
    if (object_parse(change->after ?: change->before, &object, &ignored) < 0)
        return;
    if (!is_empty(board->name) && !streq(board->name, name_of(object)))
        return;

    AUTO(char) *name = title_of(object);
    AUTO(char) *title =
        board->client.all_namespaces ? format("%s/%s", namespace_of(object), name) : xstrdup(name);
    AUTO(json_t) *row = change->after ? row_of(object, title) : NULL;
    LOCKED(&board->mutex);
    if (json_equal(row, json_object_get(board->rows, title)))
        return;
    if (row)
        json_object_set(board->rows, title, row);
    else
        json_object_del(board->rows, title);

    board->changed = true;
    if (!board->on_board)
        print_change(board, object, title, row);
}

static int by_rank(const void *a, const void *b)
{
    const json_t *one = *(json_t *const *)a, *other = *(json_t *const *)b;
    return strcmp(json_text_at(other, "rank"), json_text_at(one, "rank"))
               ?: strcmp(json_text_at(one, "title"), json_text_at(other, "title"));
}

static void draw(const Board *board, Screen screen)
{
    json_t **rows = xcalloc(json_object_size(board->rows) + 1, sizeof(json_t *)), *row;
    size_t count = 0;
    const char *title;
    json_object_foreach(board->rows, title, row)
        rows[count++] = row;
    qsort(rows, count, sizeof(json_t *), by_rank);

    size_t shown = MIN(count, (size_t)MAX(screen.rows - 3, 1));
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, "NAME", "STATE", "PROGRESS", "DESCRIPTION");
    for (size_t i = 0; i < shown; i++) {
        AUTO(char) *bar = terminal_bar((int)json_int_at(rows[i], "progress"));
        AUTO(char) *name = terminal_line(json_text_at(rows[i], "title"), screen.columns / 3);
        TABLE_ADD(table, name, json_text_at(rows[i], "state"), bar,
                  json_text_at(rows[i], "message"));
    }
    free(rows);

    fputs(CLEAR_BOARD, stdout);
    table_print(table, "", screen.columns);
    if (count == 0)
        printf("Nothing yet in %s.\n", text_or(board->client.namespace, "any namespace"));
    else if (shown < count)
        printf("and %zu more\n", count - shown);
    fflush(stdout);
}

static void run_board(Board *board)
{
    Screen drawn = {0};
    fputs(ENTER_BOARD, stdout);
    while (stop_sleep(board->client.stop, FRAME_TIME)) {
        Screen screen = terminal_screen();
        LOCKED(&board->mutex);
        if (board->changed || screen.columns != drawn.columns || screen.rows != drawn.rows)
            draw(board, drawn = screen);
        board->changed = false;
    }
    fputs(LEAVE_BOARD, stdout);
}

/* Every spelling that kubectl takes, for one of the API's list of resources. */
static bool is_called(const json_t *entry, const char *word)
{
    return !strcasecmp(word, json_text_at(entry, "kind")) ||
           !strcasecmp(word, json_text_at(entry, "name")) ||
           json_contains(json_at(entry, "shortNames"), word);
}

/* The cluster says which kinds it has. Those that the user may not list are left out. */
static int find_kinds(Board *board, const json_t *group, Error *error)
{
    const Client *client = &board->client;
    const char *slash = client->name ? strchr(client->name, '/') : NULL;
    AUTO(char) *kind = slash ? xstrndup(client->name, strcspn(client->name, "./")) : NULL;
    board->name = slash ? slash + 1 : client->name;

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
            APPEND(board->kinds, board->kind_count, NEW(Watched, resource));
        else if (error->code != ERROR_DENIED)
            return -1;
    }
    return board->kind_count > 0 ? 0 : -1;
}

static int watch(void *options, Error *error)
{
    static const Resource discovery = {LASTOP_API, .plural = "", .cluster_scoped = true};
    Board *board = options;
    const Client *client = &board->client;
    AUTO(HttpReply) reply = {0};
    if (kube_call(client->kube, &(KubeCall){.ref = {&discovery}}, &reply, error) < 0 &&
        error->code != ERROR_NOT_FOUND)
        return -1;
    AUTO(json_t) *group = json_loads(buf_text(&reply.body), 0, NULL);
    AUTO(json_t) *rows = json_object();
    board->rows = rows;
    int result = find_kinds(board, group, error);

    board->on_board = terminal_screen().rows > 0 && !client->output;
    log_set_level("warn");
    for (size_t i = 0; result == 0 && i < board->kind_count; i++) {
        Watched *kind = board->kinds[i];
        cache_listen(kind->cache = cache_new(), on_change, board);
        kind->informer =
            informer_start(client->kube, (Ref){&kind->resource, client->namespace}, kind->cache);
    }
    if (result == 0 && board->on_board)
        run_board(board);
    else if (result == 0)
        stop_sleep(client->stop, NEVER);

    for (size_t i = 0; i < board->kind_count; i++) {
        informer_free(board->kinds[i]->informer);
        cache_free(board->kinds[i]->cache);
        free(board->kinds[i]);
    }
    free(board->kinds);
    return result;
}

int command_watch(int argc, char **argv)
{
    Board board = {.mutex = MUTEX_INIT};
    const Flag flags[] = {OUTPUT_FLAG(board.client),
                          ALL_NAMESPACES_FLAG(board.client),
                          CLUSTER_FLAGS(board.client),
                          {0}};
    Usage usage = {"lastop watch",
                   "Show every operation, live, until interrupted: progress bars on a terminal, "
                   "and elsewhere a line for each change.",
                   "[[KIND/]NAME]",
                   &board.client.name,
                   flags,
                   "lastop watch --all-namespaces\nlastop watch osmrepository/edge"};
    int status;
    return command_parse(&usage, argc, argv, &status) ? client_run(&board.client, &usage, watch)
                                                      : status;
}
