/* What a bundle's pod says about its action. Pure: a pod and the time go in. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "base/scan.h"

#define BUNDLE_CONTAINER "apb"
#define EXIT_NO_SUCH_ACTION 8

typedef struct {
    Usec start, total; /* both count from the pod's creation */
} PodLimits;

typedef enum {
    POD_WAITING, /* the container has not started */
    POD_RUNNING,
    POD_SUCCEEDED,
    POD_FAILED,
} PodState;

/* The strings are not yet redacted. */
typedef struct {
    PodState state;
    const char *reason;
    char *detail;       /* why it waits or failed; "" otherwise */
    const char *step;   /* the bundle's own latest words, or "" */
    const json_t *exit; /* the container's terminated state, or NULL */
    bool may_have_run;  /* false only if it is certain that no playbook started */
    Usec decide_at;     /* by clock_wall: when a limit will pass */
} PodReport;

/* It borrows from `pod`. */
PodReport pod_report(const json_t *pod, const char *action, PodLimits limits, Usec wall);
void pod_report_done(PodReport *report);
DEFINE_AUTO_VALUE(PodReport, pod_report_done)

/* apb_final_operation, or else apb_last_operation, or "". The second gives a new string. */
const char *pod_step(const json_t *pod);
char *pod_step_in(Span pod);
/* Whether the container is running or may yet start. */
bool pod_is_active(const json_t *pod);
/* apb_final_operation, or "". */
const char *pod_final_step(const json_t *pod);
/* If the pod names its image by a tag, a new string that names what it ran by digest; or NULL. */
char *pod_pinned_image(const json_t *pod);
