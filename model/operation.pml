/* The protocol of controller/operation/engine.c, for one operation with one job.
 *
 * Two replicas both act as the leader for the whole run, and either may pause for any time between
 * two steps. So a write, too, can land late. Besides that, up to FAULTS things go wrong: a crash, a
 * stale read, a failed write, a request that is refused, lost or late, a lost reply, or a restore.
 * The user may cancel at any time.
 *
 * An inline that is named like a C function stands for it. docs/operations.md says what is left
 * out, and test/test_model.py checks the properties at the end of this file. To do so by hand:
 *
 *     spin -DDRIVER=SALT -run -ltl at_most_one_effect operation.pml
 */

#ifndef FAULTS
#define FAULTS 2
#endif

/* The values of DRIVER. OSM has two, since only some of its requests may be repeated. */
#define BROKER 1
#define BUNDLE 2
#define SALT 3
#define OSM_TERMINATE 4
#define OSM_UPGRADE 5

#define RESEND_ALWAYS 1
#define RESEND_IF_ABSENT 2
#define RESEND_NEVER 3

#if DRIVER == BROKER || DRIVER == OSM_TERMINATE
#define RESEND RESEND_ALWAYS
#elif DRIVER == BUNDLE || DRIVER == SALT
#define RESEND RESEND_IF_ABSENT
#elif DRIVER == OSM_UPGRADE
#define RESEND RESEND_NEVER
#else
#error "give a driver, such as -DDRIVER=SALT"
#endif

#define IS_OSM (DRIVER == OSM_TERMINATE || DRIVER == OSM_UPGRADE)
#define PEER_RUNS_REPEATS (DRIVER == OSM_UPGRADE)
#define HAS_RECORD (DRIVER == BROKER || DRIVER == BUNDLE)

/* The objects in Kubernetes. INTENT is the one that the driver's IntentStore uses. */
#define STATUS 0
#define RECORD 1
#if HAS_RECORD
#define INTENT RECORD
#else
#define INTENT STATUS
#endif

/* What an object says of the operation until it has ended. */
mtype = {
    NOTHING,
    UNSENT,      /* the intent was retracted */
    IN_DOUBT,
    TURNED_AWAY, /* in doubt, but OSM has refused the request: ns_pending_answered */
    STARTED
};
/* The state of a job at its peer, and so what a driver reports. */
mtype = { ABSENT, RUNNING };
/* Other reports. ERROR is a call that returns -1. */
mtype = { NO_NEWS, UNCONFIRMED, ERROR };
/* How a job or an operation ends. */
mtype = { SUCCEEDED, FAILED, CANCELLED, UNKNOWN };

#define has_ended(x) (x == SUCCEEDED || x == FAILED || x == CANCELLED || x == UNKNOWN)

/* Where a replica is. Each step makes one request, and decides from the answer which is next. */
mtype = {
    READ_RESOURCE, LOAD_RECORD, ADOPT, INTEND_IN_RECORD, INTEND_IN_STATUS, SEND, NOTE_RESEND,
    SEND_AGAIN, FOLLOW, CANCEL, SAVE_RECORD, CLOSE_RUN
};

byte faults = FAULTS;
bool cancel_wanted;
bool is_restored;

/* Of each replica. The peer is process 0. */
mtype step[2] = READ_RESOURCE;
bool memory[2]; /* EngineMemory.unsent, which alone outlasts a run */

#define me (_pid - 1)
#define next step[me]
#define unsent memory[me]

inline fault() { faults > 0 -> faults--; printf("fault ") }

/*
 * Kubernetes
 */

mtype stored[2] = NOTHING;
/* A bit for each value that an object has had before, which a cache or a backup may still hold. */
short earlier[2];
/* In place of a resourceVersion: a bit for each replica that has read the object's latest one. */
byte is_current[2];

#define bit(n) (1 << (n))

inline read_latest(object) {
    draft[object] = stored[object];
    is_current[object] = is_current[object] | bit(me)
}

inline pick_earlier(object, into) {
    if
    :: earlier[object] & bit(NOTHING) -> into = NOTHING
    :: earlier[object] & bit(UNSENT) -> into = UNSENT
    :: earlier[object] & bit(IN_DOUBT) -> into = IN_DOUBT
    :: earlier[object] & bit(TURNED_AWAY) -> into = TURNED_AWAY
    :: earlier[object] & bit(STARTED) -> into = STARTED
    fi
}

/* Sets `saved`. A write that is reported as failed may have landed. */
inline save(object) {
    if
    :: is_current[object] & bit(me) ->
        if
        :: saved = true
        :: fault()
        fi;
        earlier[object] = earlier[object] | bit(stored[object]);
        stored[object] = draft[object];
        is_current[object] = (saved -> bit(me) : 0)
    :: is_current[object] & bit(me) && faults > 0 -> fault()
    :: else /* a conflict */
    fi
}

inline set_status(value) { draft[STATUS] = value; status_changed = true }

inline status_save() { save(STATUS); status_changed = !saved }

/*
 * The peer
 */

mtype job = ABSENT; /* any other value is the peer's claim on the job's key */
bool job_told_to_stop;
byte late_requests;

/* Only the properties read these two. */
byte effects;
bool job_has_succeeded;

inline request_arrives() {
    if
    :: job == ABSENT || PEER_RUNS_REPEATS -> job = RUNNING; effects++
    :: else
    fi
}

/* Kubernetes refuses a late request for a pod whose namespace is gone. */
inline remove_sandbox() { job = ABSENT; job_told_to_stop = false; late_requests = 0 }

#define between_runs (step[0] == READ_RESOURCE && step[1] == READ_RESOURCE && \
                      !memory[0] && !memory[1])

active proctype peer() {
end:
    do
    :: atomic { late_requests > 0 -> late_requests--; request_arrives() }
    :: atomic {
        job == RUNNING ->
        if
        :: job = SUCCEEDED; job_has_succeeded = true
        :: job = FAILED
        :: job_told_to_stop -> job = CANCELLED
        fi
    }
    /* The janitor ends a bundle's claim. For this the protocol needs the Lease: no former leader
     * may still be in a run that began before the result was stored. */
    :: atomic {
        DRIVER == BUNDLE && job != ABSENT && has_ended(stored[STATUS]) && between_runs ->
        remove_sandbox()
    }
    od
}

/*
 * The drivers. Each call sets `report`, and perhaps `no_effect`.
 */

inline driver_start() {
    if
    :: request_arrives(); report = (DRIVER == SALT -> UNCONFIRMED : RUNNING)
    :: fault(); /* no reply comes */
        if
        :: request_arrives()
        :: late_requests++
        :: skip
        fi;
        report = (DRIVER == BROKER -> FAILED : (IS_OSM -> UNCONFIRMED : ERROR))
    :: fault(); /* it cannot connect, or is told to try later */
        report = ERROR;
        no_effect = DRIVER == SALT;
        if
        :: IS_OSM -> set_status(TURNED_AWAY)
        :: else
        fi
    :: DRIVER == BROKER && faults > 0 -> fault(); report = NO_NEWS /* it has no slot free */
    fi
}

/* Only Salt tells the result of a job that it has just found. */
inline driver_find() {
    if
    :: report = (job == ABSENT || DRIVER == SALT -> job : RUNNING);
        no_effect = job == ABSENT && draft[STATUS] == TURNED_AWAY
    :: fault(); report = ERROR
    fi
}

/* A pod that is gone has failed, with PodLost. */
inline driver_poll() {
    if
    :: report = (job == ABSENT -> FAILED : job)
    :: fault(); report = ERROR
    fi
}

/* It is given the last report. Salt's runner claims the key of a job that has not arrived. */
inline driver_cancel() {
    if
    :: DRIVER == SALT ->
        job_told_to_stop = true;
        job = (job == ABSENT -> CANCELLED : job);
        report = job
    :: DRIVER == BUNDLE && report != ABSENT -> job_told_to_stop = job == RUNNING
    :: IS_OSM && report == UNCONFIRMED
    :: DRIVER == BROKER || (DRIVER == BUNDLE && report == ABSENT) ||
       (IS_OSM && report != UNCONFIRMED) -> report = UNKNOWN
    :: fault(); report = ERROR
    fi
}

/*
 * The engine
 */

/* With end_job and note_started. A record is written at once, and status when the run closes. */
inline apply_report() {
    if
    :: has_ended(report) || (report == RUNNING && draft[INTENT] != STARTED) ->
        draft[INTENT] = (report == RUNNING -> STARTED : report);
        status_changed = status_changed || !HAS_RECORD;
        next = (HAS_RECORD -> SAVE_RECORD : CLOSE_RUN)
    :: else -> next = CLOSE_RUN
    fi
}

inline apply_or_cancel() {
    report = (stopping && report == ABSENT && unsent -> CANCELLED : report);
    apply_report();
    if
    :: stopping && report != NO_NEWS && !has_ended(report) && next == CLOSE_RUN -> next = CANCEL
    :: else
    fi
}

inline retract() {
    if
    :: !HAS_RECORD -> set_status(UNSENT)
    :: else
    fi;
    next = CLOSE_RUN
}

inline send_job() {
    driver_start();
    unsent = unsent && report == NO_NEWS;
    if
    :: report == ERROR && no_effect && next == SEND -> retract()
    :: else -> apply_or_cancel()
    fi
}

/* Salt's sequence does not give the engine a step that is to stop. */
inline engine_start() {
    if
    :: stopping && DRIVER == SALT -> set_status(CANCELLED); next = CLOSE_RUN
    :: else -> next = (HAS_RECORD -> INTEND_IN_RECORD : INTEND_IN_STATUS)
    fi
}

inline intend_in_record() {
    draft[RECORD] = IN_DOUBT;
    save(RECORD);
    next = (saved -> INTEND_IN_STATUS : CLOSE_RUN)
}

inline intend_in_status() {
    set_status(IN_DOUBT);
    status_save();
    if
    :: !saved -> retract()
    :: saved && is_restored -> next = CLOSE_RUN
    :: else -> unsent = true; next = (stopping -> FOLLOW : SEND)
    fi
}

#define may_send_again (RESEND != RESEND_NEVER || no_effect)

/* OSM's reconciler decides anew, and so stores another intent. */
inline resolve_absence() {
    if
    :: is_restored || !may_send_again -> report = UNKNOWN; apply_report()
    :: else -> next = (IS_OSM -> INTEND_IN_STATUS : (HAS_RECORD -> SEND_AGAIN : NOTE_RESEND))
    fi
}

/* A guarded write, so that no retraction of the intent can land once the job is sent again. */
inline note_resend() { status_save(); next = (saved -> SEND_AGAIN : CLOSE_RUN) }

inline engine_follow() {
    if
    :: draft[INTENT] == STARTED -> driver_poll()
    :: draft[INTENT] != STARTED && (DRIVER == BROKER || unsent) ->
        report = ABSENT;
        no_effect = unsent
    :: else -> driver_find()
    fi;
    if
    :: report == ABSENT && !stopping -> resolve_absence()
    :: else -> apply_or_cancel()
    fi
}

inline end_operation() { set_status(draft[RECORD]); next = CLOSE_RUN }

inline engine_adopt() {
    set_status(IN_DOUBT);
    status_save();
    next = (saved -> FOLLOW : CLOSE_RUN)
}

inline save_record() {
    save(RECORD);
    unsent = false; /* the job has been sent, or else the operation cache drops it */
    if
    :: !saved -> next = CLOSE_RUN
    :: saved && has_ended(draft[RECORD]) -> end_operation()
    :: else -> report = RUNNING; next = (stopping -> CANCEL : CLOSE_RUN)
    fi
}

/*
 * The reconciler
 */

inline choose_call() {
    if
    :: draft[INTENT] == NOTHING || draft[INTENT] == UNSENT -> engine_start()
    :: has_ended(draft[INTENT]) -> end_operation()
    :: else -> next = (draft[STATUS] == NOTHING -> ADOPT : FOLLOW)
    fi
}

/* Spec and status come from the informer's cache. A restored orchestration ignores a cancellation,
 * since it has yet to find out what there is to clean up. */
inline read_resource() {
    if
    :: read_latest(STATUS); stopping = cancel_wanted && !(DRIVER == SALT && is_restored)
    :: earlier[STATUS] && faults > 0 -> fault(); pick_earlier(STATUS, draft[STATUS])
    fi;
    if
    :: has_ended(draft[STATUS]) -> unsent = false; next = CLOSE_RUN
    :: !has_ended(draft[STATUS]) && HAS_RECORD -> next = LOAD_RECORD
    :: else -> choose_call()
    fi
}

/* The record comes from the server, unless it is in the operation cache with the memory. */
inline load_record() {
    if
    :: unsent && draft[STATUS] != NOTHING -> draft[RECORD] = IN_DOUBT
    :: else -> unsent = false; read_latest(RECORD)
    fi;
    choose_call()
}

inline end_run() {
    is_current[STATUS] = is_current[STATUS] & ~bit(me);
    is_current[RECORD] = is_current[RECORD] & ~(unsent -> 0 : bit(me));
    draft[STATUS] = 0;
    draft[RECORD] = 0;
    status_changed = false;
    stopping = false;
    next = READ_RESOURCE
}

/* A backup has no status and no pod. OSM's reconciler then goes by OSM's history, not the engine. */
#define can_restore (!is_restored && between_runs && (DRIVER == SALT || earlier[RECORD]))

inline restore() {
    is_restored = true;
    stored[STATUS] = NOTHING;
    earlier[STATUS] = 0;
    if
    :: earlier[RECORD] & bit(IN_DOUBT) -> stored[RECORD] = IN_DOUBT
    :: earlier[RECORD] & bit(STARTED) -> stored[RECORD] = STARTED
    :: skip
    fi;
    if
    :: DRIVER == BUNDLE -> remove_sandbox()
    :: skip
    fi
}

active [2] proctype replica() {
    mtype draft[2], report;
    bool status_changed, stopping, saved, no_effect;

    do
    :: atomic {
        printf("replica %d at %e: ", me, next);
        if
        :: next == READ_RESOURCE -> read_resource()
        :: next == LOAD_RECORD -> load_record()
        :: next == ADOPT -> engine_adopt()
        :: next == INTEND_IN_RECORD -> intend_in_record()
        :: next == INTEND_IN_STATUS -> intend_in_status()
        :: next == NOTE_RESEND -> note_resend()
        :: next == SEND || next == SEND_AGAIN -> send_job()
        :: next == FOLLOW -> engine_follow()
        :: next == CANCEL -> driver_cancel(); apply_report()
        :: next == SAVE_RECORD -> save_record()
        :: next == CLOSE_RUN -> status_save(); end_run()
        :: fault(); printf("crash "); unsent = false; end_run()
        fi;
        printf("report %e, status %e, record %e, job %e\n",
               report, stored[STATUS], stored[RECORD], job);

        /* What no later step reads is forgotten, so that like states are one. */
        if
        :: next == CLOSE_RUN && !status_changed -> end_run()
        :: else
        fi;
        report = (next == CANCEL -> report : 0);
        saved = false;
        no_effect = false
    }
    /* What a user may do. */
    :: atomic { !cancel_wanted -> cancel_wanted = true; printf("cancel\n") }
    :: atomic { can_restore && faults > 0 -> fault(); printf("restore\n"); restore() }
    od
}

/*
 * The properties
 */

#define AT_MOST_ONE_EFFECT (effects <= 1)
#define NO_FALSE_SUCCESS (stored[STATUS] != SUCCEEDED || job_has_succeeded)
#define NO_EFFECT_WITHOUT_INTENT (effects == 0 || stored[INTENT] != NOTHING || is_restored)

ltl at_most_one_effect { always AT_MOST_ONE_EFFECT }
ltl no_false_success { always NO_FALSE_SUCCESS }
ltl no_effect_without_intent { always NO_EFFECT_WITHOUT_INTENT }
/* Those three, in one search. */
ltl safety { always (AT_MOST_ONE_EFFECT && NO_FALSE_SUCCESS && NO_EFFECT_WITHOUT_INTENT) }

/* The only fairness that it needs is that the peer ends its job. Either replica may stop for good. */
ltl every_operation_ends {
    (always eventually (job != RUNNING)) implies
    (eventually always (has_ended(stored[STATUS])))
}

ltl nothing_runs_once_cancelled { always (stored[STATUS] != CANCELLED || job != RUNNING) }
