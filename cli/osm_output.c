#include "cli/osm_output.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/terminal.h"

#define NEEDS_SHOWN_MAX 4096
#define CLEAR_LINE "\r\033[K"

static void add_row(json_t *table, const json_t *entry, const char *kind, const char *id,
                    const char *place, const char *needs)
{
    const char *action = json_text_at(entry, "action");
    const char *note =
        text_or(json_text_at(entry, "message"), json_bool_at(entry, "inUse") ? "in use" : "-");
    if (*action)
        TABLE_ADD(table, action, kind, id, place, text_or(needs, "-"), note);
    else
        TABLE_ADD(table, kind, id, place, text_or(needs, "-"));
}

void plan_print_table(const json_t *plan)
{
    AUTO(json_t) *table = json_array();
    if (json_at(plan, "leftovers"))
        TABLE_ADD(table, "ACTION", "KIND", "ID", "PATH", "DEPENDS ON", "NOTE");
    else
        TABLE_ADD(table, "KIND", "ID", "PATH", "DEPENDS ON");

    JSON_EACH(package, json_at(plan, "packages")) {
        AUTO(char) *needs = json_join(json_at(package, "dependsOn"), NULL, NEEDS_SHOWN_MAX);
        add_row(table, package, json_text_at(package, "kind"), json_text_at(package, "id"),
                json_text_at(package, "dir"), needs);
    }
    JSON_EACH(service, json_at(plan, "services"))
        add_row(table, service, "ns", json_text_at(service, "spec.nsName"),
                json_text_at(service, "path"), json_text_at(service, "spec.nsdName"));
    JSON_EACH(leftover, json_at(plan, "leftovers"))
        add_row(table, leftover, json_text_at(leftover, "kind"), json_text_at(leftover, "id"), "-",
                "-");
    if (json_array_size(table) > 1)
        table_print(table, "", 0);
}

/* Each kind has its own ids, so a node is named by both. */
static char *node_of(const char *kind, const char *id)
{
    AUTO(char) *line = terminal_line(id, 0);
    AUTO(char) *doubled = text_replace(line, "\\", "\\\\");
    AUTO(char) *escaped = text_replace(doubled, "\"", "\\\"");
    return format("\"%s %s\"", kind, escaped);
}

static void print_edge(const char *from, const char *kind, const char *id)
{
    AUTO(char) *to = node_of(kind, id);
    printf("  %s -> %s;\n", from, to);
}

void plan_print_graph(const json_t *plan)
{
    puts("digraph osm {\n  rankdir=LR;\n  node [shape=box, style=dashed];");
    JSON_EACH(package, json_at(plan, "packages")) {
        AUTO(char) *node = node_of(json_text_at(package, "kind"), json_text_at(package, "id"));
        printf("  %s [style=solid];\n", node);
        for (size_t i = 0; i < json_array_size(json_at(package, "dependsOn")); i++)
            print_edge(node, json_text(json_array_get(json_at(package, "dependencyKinds"), i)),
                       json_text(json_array_get(json_at(package, "dependsOn"), i)));
    }
    JSON_EACH(service, json_at(plan, "services")) {
        AUTO(char) *node = node_of("ns", json_text_at(service, "spec.nsName"));
        printf("  %s [shape=ellipse, style=solid];\n", node);
        print_edge(node, "nsd", json_text_at(service, "spec.nsdName"));
    }
    puts("}");
}

static char *percent_encode(const char *text, const char *special)
{
    AUTO(Buf) out = buf_make(BUF_UNLIMITED);
    for (; *text; text++)
        buf_printf(&out, strchr(special, *text) ? "%%%02X" : "%c", *text);
    return buf_steal(&out);
}

static void annotate(const char *level, const json_t *problem, const char *directory)
{
    AUTO(char) *path = path_join(directory, json_text_at(problem, "path"));
    AUTO(char) *file = percent_encode(path, "%\r\n:,");
    AUTO(char) *message = percent_encode(json_text_at(problem, "message"), "%\r\n");
    printf("::%s file=%s", level, file);
    if (json_at(problem, "line"))
        printf(",line=%" PRId64, json_int_at(problem, "line"));
    printf("::%s\n", message);
}

void plan_print_annotations(const json_t *plan, const char *directory)
{
    AUTO(char) *real = realpath(directory, NULL);
    AUTO(char) *top = realpath(text_or(getenv("GITHUB_WORKSPACE"), "."), NULL);
    const char *below = real && top ? path_below(real, top) : NULL;
    JSON_EACH(problem, json_at(plan, "errors"))
        annotate("error", problem, below ?: directory);
    JSON_EACH(problem, json_at(plan, "warnings"))
        annotate("warning", problem, below ?: directory);
}

void print_problems(const Problems *problems)
{
    fflush(stdout);
    ARRAY_EACH(problem, problems->items, problems->count) {
        AUTO(char) *text = problem_text(problem);
        fprintf(stderr, "%s: %s\n", problem->severity == PROBLEM_ERROR ? "error" : "warning", text);
    }
}

bool live_show(int progress, const char *text)
{
    int columns = terminal_screen().columns;
    if (columns == 0)
        return false;
    AUTO(char) *bar = terminal_bar(progress);
    AUTO(char) *whole = format("%s  %s", bar, text);
    AUTO(char) *line = terminal_line(whole, MAX(columns - 1, 1));
    printf(CLEAR_LINE "%s", line);
    fflush(stdout);
    return true;
}

void live_print(LogLevel level, const char *pattern, ...)
{
    AUTO(char) *text = FORMAT_ARGUMENTS(pattern);
    AUTO(char) *line = terminal_line(text, 0);
    if (terminal_screen().columns)
        fputs(CLEAR_LINE, stdout);
    fflush(stdout);
    if (level >= LOG_LEVEL_WARN)
        fprintf(stderr, "%s: %s\n", level == LOG_LEVEL_WARN ? "warning" : "error", line);
    else
        puts(line);
    fflush(stdout);
}
