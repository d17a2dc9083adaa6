/* Nesterov's momentum, with a whole sweep for its gradient step. At a large C, alpha has far to go
 * in directions that hardly change w, and coordinate steps creep along those. So before each sweep
 * alpha is pushed on by a share of its last move, and w with it. */
#ifndef PASSCODE_MOMENTUM_H
#define PASSCODE_MOMENTUM_H

#include "local.h"

typedef struct {
    const ActiveSet *active;
    const MomentumTuning *tuning;
    double *origins; /* alpha before the last push; NULL until it has started */
    double *pushes;
    double streak; /* of sweeps that went the way of their push */
} Momentum;

INLINE bool has_started(const Momentum *momentum) { return momentum->origins; }

/* Of the last move, what a push repeats. */
INLINE double push_share(const Momentum *momentum) {
    return momentum->streak / (momentum->streak + momentum->tuning->ramp);
}

/* Follows `conclude_descent`. Starts from rest if, at its rate since the certificate before,
 * descent has far to go. It may fail the solve. */
void consider_momentum(Momentum *momentum, Descent *descent, passcode_progress before);

/* Before a sweep: says whether to push, and sets the share. `q` weighs the rows. */
bool ready_push(Momentum *momentum, const double *q);

/* Counts the epochs of a push that moved so many rows. */
void end_push(const Momentum *momentum, double n_moved);

/* For K classes: sets `next` to row i's duals after a push, which the caller is to carry out. */
void push_duals(const Momentum *momentum, int64_t i, double *next);

/* For a scalar loss: all of a push, if there is to be one. */
void push_on(Momentum *momentum, Metric metric);

#endif
