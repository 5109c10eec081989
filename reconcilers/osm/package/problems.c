#include "reconcilers/osm/package/problems.h"

#include "base/text.h"

#define TEXT_MAX 1024
#define PROBLEMS_MAX 10000

void problems_done(Problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        free(problems->items[i].path);
        free(problems->items[i].message);
    }
    free(problems->items);
    *problems = (Problems){0};
}

const Problem *problems_add(Problems *problems, Severity severity, const char *path, int line,
                            const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    if (problems->count == PROBLEMS_MAX) {
        Problem *last = &problems->items[PROBLEMS_MAX - 1];
        if (severity == PROBLEM_WARNING)
            return last;
        free(last->path);
        free(last->message);
        problems->count--;
    }
    APPEND(problems->items, problems->count,
           (Problem){severity, text_clean(path, TEXT_MAX), line, text_clean(message, TEXT_MAX)});
    return &problems->items[problems->count - 1];
}

const Problem *problems_add_error(Problems *problems, const char *path, const Error *error)
{
    return problems_add(problems, PROBLEM_ERROR, path, error->line, "%s", error->message);
}

size_t problems_count(const Problems *problems, Severity severity)
{
    size_t count = 0;
    for (size_t i = 0; i < problems->count; i++)
        count += problems->items[i].severity == severity;
    return count;
}

const Problem *problems_first(const Problems *problems, Severity severity)
{
    for (size_t i = 0; i < problems->count; i++)
        if (problems->items[i].severity == severity)
            return &problems->items[i];
    return NULL;
}

char *problem_text(const Problem *problem)
{
    if (problem->line)
        return format("%s:%d: %s", problem->path, problem->line, problem->message);
    if (strstr(problem->message, problem->path))
        return xstrdup(problem->message);
    return format("%s: %s", problem->path, problem->message);
}
