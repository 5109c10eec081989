/* Stops the operation under test, for the kinds whose users cannot; and shows the ledger what no
 * write to Kubernetes does. */

#include "controller/operation/engine.h"
#include "test/conformance/ledger.h"
#include "test/conformance/trial.h"
#include "test/conformance/wrap.h"

static void enter(Engine *engine, bool is_under_test)
{
    if (is_under_test) {
        engine->stop_reason = engine->stop_reason ?: trial.stop_reason;
        engine->deadline = engine->deadline ?: trial.deadline;
    }
    if (!trial.path)
        ledger.status_in_memory = engine->status->draft;
}

static EngineResult leave(EngineResult result)
{
    const json_t *status = TAKE(ledger.status_in_memory);
    if (status && !trial.crashed)
        ledger_note_status(status);
    return result;
}

WRAP(engine_start);
EngineResult __wrap_engine_start(Engine *engine, const Operation *wanted)
{
    enter(engine, true);
    return leave(__real_engine_start(engine, wanted));
}

/* A quiet job removes what a failed one has left. It is not stopped, nor is a later operation. */
WRAP(engine_follow);
EngineResult __wrap_engine_follow(Engine *engine)
{
    enter(engine, !engine->is_quiet && !ledger_ending());
    return leave(__real_engine_follow(engine));
}

typedef struct {
    Observer *observer;
    void *data;
} Listener;

static void tell_both(void *data, Transition transition, const Operation *operation)
{
    const Listener *product = data;
    ledger_note_transition(transition, operation);
    product->observer(product->data, transition, operation);
}

WRAP(observe_transitions);
bool __wrap_observe_transitions(const json_t *before, const json_t *after, Observer *observer,
                                void *data)
{
    return __real_observe_transitions(before, after, tell_both, &(Listener){observer, data});
}
