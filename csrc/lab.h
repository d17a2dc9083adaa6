/* Instruments for validation and experiments. Exported for the Python binding, but not public. */
#ifndef PASSCODE_LAB_H
#define PASSCODE_LAB_H

#include "passcode.h"

/* A run of a named method for max_epochs sweeps, with no stopping rule. Pointers may be NULL. */
typedef struct {
    const double *w0;      /* start here, even if alpha implies other weights */
    const uint32_t *order; /* each sweep visits these rows, an equal part of them per thread */
    int64_t order_length;
    uint32_t *commits; /* out: the rows visited, in the order in which their writes ended */
    uint32_t *delays;  /* out: for each, how many others ended after it began to read */
    int64_t n_commits; /* out; the two arrays need room for max_epochs * n_rows */
    /* The callback gets epochs and seconds, with w and alpha up to date and the clock stopped, at
     * the start, at the end and, if this is set, after every sweep. */
    bool observe;
    int32_t lock_step; /* if above 0, simulate this many threads: see dual/lockstep.h */
} passcode_lab;

/* `lab` and `hint` may be NULL. A hint is weights near the answer, such as those for a nearby C: a
 * warm start may use it to go faster. */
PASSCODE_API passcode_error passcode_run(const passcode_problem *problem,
                                         const passcode_settings *settings, passcode_lab *lab,
                                         const double *hint, double *w, double *alpha,
                                         passcode_result *result);

#endif
