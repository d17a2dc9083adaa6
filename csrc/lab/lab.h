/* Instruments for validation and experiments. Exported for the Python binding, but not public. */
#ifndef PASSCODE_LAB_H
#define PASSCODE_LAB_H

#include "call.h"

/* A run of a named method for max_epochs sweeps, with no stopping rule. It starts from the task's
 * w0 if there is one, even if alpha implies other weights. Pointers may be NULL. Only the
 * paper's methods fill `numbers`, `margins` and `accesses`. */
typedef struct {
    const uint32_t *order; /* each sweep visits these rows, an equal part of them per thread */
    int64_t order_length;
    uint32_t *commits; /* out: the rows visited, in the order in which their writes ended */
    uint32_t *delays;  /* out: for each, how many others ended after it began to read */
    int64_t *numbers;  /* out: for each, how many others had ended their reads when it did */
    int64_t room;      /* in each of those three */
    int64_t n_commits; /* out: how many they hold, which is up to date for the callback */
    double *margins;   /* out: what each row read in the latest sweep */
    Access *accesses;  /* out, with `commits`: the latest sweep's log, as logged_row lays it out */
    /* The callback gets epochs and seconds, with w and alpha up to date and the clock stopped, at
     * the start, at the end and, if this is set, after every sweep. */
    bool observe;
    int32_t lock_step; /* if above 0, simulate this many threads: see lockstep.h */
} Experiment;

PASSCODE_API passcode_error passcode_experiment(const passcode_task *task,
                                                const passcode_settings *settings,
                                                passcode_answer *answer, const Extras *extras,
                                                Experiment *experiment);

/* Seconds for a write to reach the next of this many pinned threads. NaN unless there are several,
 * with a CPU each. */
PASSCODE_API double passcode_core_latency(int n_threads);

/* The kth tuning constant, or NULL past the last. */
PASSCODE_API const Constant *passcode_constant(size_t k);

#endif
