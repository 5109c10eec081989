/* Prometheus metrics. Define a Metric as a static; it shows from its first use. Thread-safe.
 *
 * `labels` is the text between the braces, such as `code="200"`, or "". It is never made from
 * what users write: each distinct text is a series that stays for good. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"

typedef enum {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_HISTOGRAM, /* of durations */
} MetricType;

typedef struct Metric {
    MetricType type;
    const char *name, *help;

    struct Series *series;
    struct Metric *next;
} Metric;

void metric_add(Metric *metric, const char *labels, double amount);
void metric_set(Metric *metric, const char *labels, double value);
void metric_observe(Metric *metric, const char *labels, Usec duration);

/* Writes every metric in the text exposition format. */
void metrics_render(Buf *out);
