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

/* From rest. It may fail the solve. */
void start_momentum(Momentum *momentum, Arena *arena);

/* Moves the active rows' alpha and the weights, if the budget leaves room for a sweep as well. */
void push_on(Momentum *momentum, Metric metric);

#endif
