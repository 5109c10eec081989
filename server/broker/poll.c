#include "server/broker/poll.h"

#include <inttypes.h>

#include "base/text.h"
#include "watch/kube/resource.h"

#define UID_PREFIX 8

char *ticket_print(const json_t *object)
{
    return format("%s-%.*s-%" PRId64, is_deleting(object) ? "delete" : "apply", UID_PREFIX,
                  uid_of(object), json_int_at(object, "metadata.generation"));
}

Ticket ticket_parse(const char *text)
{
    Ticket ticket = {.deletes = starts_with(text, "delete-")};
    if (!ticket.deletes && !starts_with(text, "apply-"))
        return (Ticket){0};

    const char *uid = strchr(text, '-') + 1;
    if (strcspn(uid, "-") != UID_PREFIX || !uid[UID_PREFIX] ||
        !text_to_int(uid + UID_PREFIX + 1, 1, INT64_MAX, &ticket.generation))
        return (Ticket){0};
    memcpy(ticket.uid, uid, UID_PREFIX);
    return ticket;
}

static bool has_uid(Span metadata, Ticket ticket)
{
    Span uid = scan_member(metadata, "uid");
    return uid.size > UID_PREFIX && memcmp(uid.data + 1, ticket.uid, UID_PREFIX) == 0;
}

bool ticket_is_reflected(Ticket ticket, Span object)
{
    Span metadata = scan_member(object, "metadata");
    return ticket.generation > 0 && has_uid(metadata, ticket) &&
           scan_int(scan_member(metadata, "generation")) >= ticket.generation;
}

bool ticket_is_outlived(Ticket ticket, Span object)
{
    return ticket.generation > 0 && !has_uid(scan_member(object, "metadata"), ticket);
}

/* The conditions, unlike lastOperation, also tell of a refusal and of a change that ran nothing. */
static Poll poll_conditions(Span status, int64_t generation, bool deleting)
{
    Poll poll = {POLL_IN_PROGRESS, span_of("\"accepted\"")};
    for (Span rest = scan_member(status, "conditions"), item; scan_next_item(&rest, &item);) {
        if (scan_int(scan_member(item, "observedGeneration")) != generation)
            continue;
        Span type = scan_member(item, "type");
        bool holds = span_is(scan_member(item, "status"), "\"True\"");
        if (span_is(type, "\"Ready\""))
            poll.description = scan_member(item, "message");
        if (holds && span_is(type, "\"Stalled\""))
            poll.state = POLL_FAILED;
        /* A deletion has succeeded only when the resource is gone. */
        if (holds && span_is(type, "\"Ready\"") && !deleting)
            poll.state = POLL_SUCCEEDED;
    }
    return poll;
}

static bool poll_operation(Span operation, int64_t generation, Poll *ret)
{
    if (scan_int(scan_member(operation, "generation")) != generation)
        return false;
    Span state = scan_member(operation, "state");
    /* A platform removes what has failed, so a state that is not known here is no failure. */
    *ret = (Poll){POLL_IN_PROGRESS, scan_member(operation, "description")};
    if (span_is(state, "\"Succeeded\""))
        ret->state = POLL_SUCCEEDED;
    if (span_is(state, "\"Failed\"") || span_is(state, "\"Cancelled\"") ||
        span_is(state, "\"Unknown\""))
        ret->state = POLL_FAILED;
    return true;
}

/* Polls repeat, so an operation keeps its result when later ones have begun. */
static bool poll_earlier(Span status, int64_t generation, Poll *ret)
{
    if (poll_operation(scan_member(status, "lastOperation"), generation, ret))
        return true;
    for (Span rest = scan_member(status, "history"), item; scan_next_item(&rest, &item);)
        if (poll_operation(item, generation, ret))
            return true;
    return false;
}

Poll poll_of(Span object, Ticket ticket)
{
    Span metadata = scan_member(object, "metadata"), status = scan_member(object, "status");
    int64_t generation = scan_int(scan_member(metadata, "generation"));
    bool deleting = scan_member(metadata, "deletionTimestamp").size > 0;
    bool overtaken = ticket.generation > 0 && ticket.generation < generation && !ticket.deletes;

    Poll poll;
    if (overtaken && poll_earlier(status, ticket.generation, &poll))
        return poll;
    if (overtaken && deleting)
        return (Poll){POLL_FAILED, span_of("\"it is being deleted\"")};
    return poll_conditions(status, generation, deleting);
}

void poll_print(Poll poll, Buf *out)
{
    static const char *const states[] = {"in progress", "succeeded", "failed"};
    buf_add_text(out, "{\"state\":\"");
    buf_add_text(out, states[poll.state]);
    buf_add_char(out, '"');
    if (poll.description.size > strlen("\"\"")) {
        buf_add_text(out, ",\"description\":");
        buf_add(out, poll.description.data, poll.description.size);
    }
    buf_add_text(out, "}\n");
}
