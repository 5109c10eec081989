/* Where the intent of a job is kept: in status, or in a record of the kind's own. */
#pragma once

#include "controller/operation/driver.h"

typedef enum {
    STAGE_UNSENT,   /* no intent is stored, so nothing was sent */
    STAGE_IN_DOUBT, /* the intent is stored, and the request may have left */
    STAGE_STARTED,  /* the peer has the job */
    STAGE_ENDED,    /* its result is stored, but status does not show it yet */
} Stage;

/* All but `save` edit only memory, such as the draft of status. All but `stage` are optional. */
typedef struct {
    Stage (*stage)(const void *data);
    void (*intend)(void *data);
    /* Undoes `intend`, since the request has certainly not left. With this, the driver's `prepare`
     * must describe a job that is to be sent again, so that there is a change to save first. */
    void (*retract)(void *data);
    void (*started)(void *data, const Report *report);
    /* Notes why the job is to stop. Returns true if that must be saved before the peer is told. */
    bool (*stopping)(void *data, const char *reason);
    /* Notes the result. It may intend another job of the same operation, which it tells in
     * `ret_another`; that is sent after a backoff. */
    int (*ended)(void *data, const Report *report, bool *ret_another);

    /* For a store other than status. It is written first, and is right where the two differ. */
    int (*save)(void *data);
    /* Gives the operation's stored result, in a zeroed report. */
    void (*result)(const void *data, Report *report);
} IntentStore;
