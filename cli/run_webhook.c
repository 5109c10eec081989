#include "cli/run.h"
#include "server/webhook.h"

static const char *address;

static const Flag flags[] = {
    {"webhook-bind-address", "ADDRESS", "Take git servers' push webhooks here, such as :9292",
     .text = &address},
    {0},
};

static int install(const Operator *op, Error *error)
{
    return run_is_address(address) ? webhook_serve(op->server, address, op->manager, error) : 0;
}

const Part WEBHOOK_PART = {flags, .install = install};
