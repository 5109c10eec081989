/* What last_operation says of a resource. Pure, and works on JSON text, since polls are most of
 * what a broker is asked. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "base/scan.h"

/* The `operation` that a 202 gives and a poll echoes, such as "apply-3f2a9c1b-2". Each request that
 * starts work raises the generation, so a repeat gets the same ticket. */
typedef struct {
    bool deletes;
    char uid[9];        /* its beginning, which tells a reused id from the earlier resource */
    int64_t generation; /* 0 if there is no ticket */
} Ticket;

/* For the work that a resource's present generation asks for. */
char *ticket_print(const json_t *object);
/* Anything else than ticket_print's gives no ticket. */
Ticket ticket_parse(const char *text);

/* Whether this version of a resource has seen the ticket's request, so that it can answer a poll
 * even if it comes from a cache. */
bool ticket_is_reflected(Ticket ticket, Span object);
/* Whether the ticket is for an earlier resource of that name. */
bool ticket_is_outlived(Ticket ticket, Span object);

typedef enum {
    POLL_IN_PROGRESS,
    POLL_SUCCEEDED,
    POLL_FAILED,
} PollState;

typedef struct {
    PollState state;
    Span description; /* a JSON string, or empty */
} Poll;

/* With no ticket, it tells of the present generation. */
Poll poll_of(Span object, Ticket ticket);
void poll_print(Poll poll, Buf *out);
