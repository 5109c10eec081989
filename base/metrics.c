#include "base/metrics.h"

#include <utlist.h>

#include "base/text.h"
#include "base/thread.h"

static const double bounds[] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                0.5,   1,      2.5,   5,    10,    30,   60,  300};

typedef struct Series {
    char *labels;
    double value; /* a histogram's sum */
    uint64_t count, buckets[COUNT(bounds)];
    struct Series *next;
} Series;

static Mutex mutex = MUTEX_INIT;
static Metric *metrics;

static Series *series_of(Metric *metric, const char *labels)
{
    if (!metric->series)
        LL_APPEND(metrics, metric);

    Series **link = &metric->series;
    while (*link && !streq((*link)->labels, labels))
        link = &(*link)->next;
    if (!*link)
        *link = NEW(Series, .labels = xstrdup(labels));
    return *link;
}

void metric_add(Metric *metric, const char *labels, double amount)
{
    LOCKED(&mutex);
    series_of(metric, labels)->value += amount;
}

void metric_set(Metric *metric, const char *labels, double value)
{
    LOCKED(&mutex);
    series_of(metric, labels)->value = value;
}

void metric_observe(Metric *metric, const char *labels, Usec duration)
{
    double seconds = (double)duration / SECONDS;
    LOCKED(&mutex);
    Series *series = series_of(metric, labels);
    series->value += seconds;
    series->count++;
    for (size_t i = 0; i < COUNT(bounds); i++)
        series->buckets[i] += seconds <= bounds[i];
}

static void render_sample(Buf *out, const char *name, const char *suffix, const char *labels,
                          double value)
{
    if (*labels)
        buf_printf(out, "%s%s{%s} %.15g\n", name, suffix, labels, value);
    else
        buf_printf(out, "%s%s %.15g\n", name, suffix, value);
}

static void render_histogram(Buf *out, const char *name, const Series *series)
{
    const char *comma = *series->labels ? "," : "";
    for (size_t i = 0; i < COUNT(bounds); i++) {
        AUTO(char) *labels = format("%s%sle=\"%g\"", series->labels, comma, bounds[i]);
        render_sample(out, name, "_bucket", labels, (double)series->buckets[i]);
    }
    AUTO(char) *labels = format("%s%sle=\"+Inf\"", series->labels, comma);
    render_sample(out, name, "_bucket", labels, (double)series->count);
    render_sample(out, name, "_sum", series->labels, series->value);
    render_sample(out, name, "_count", series->labels, (double)series->count);
}

void metrics_render(Buf *out)
{
    static const char *const type_names[] = {"counter", "gauge", "histogram"};

    LOCKED(&mutex);
    for (const Metric *metric = metrics; metric; metric = metric->next) {
        buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                   type_names[metric->type]);
        for (const Series *series = metric->series; series; series = series->next)
            if (metric->type == METRIC_HISTOGRAM)
                render_histogram(out, metric->name, series);
            else
                render_sample(out, metric->name, "", series->labels, series->value);
    }
}
