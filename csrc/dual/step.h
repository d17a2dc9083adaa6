/* One coordinate step, between reading the weights and writing to them. */
#ifndef PASSCODE_STEP_H
#define PASSCODE_STEP_H

#include "solver.h"

/* What a sweep adds to its worker's sums. The change in the dual objective D is at most
 * the change in |w|^2 / 2, less CREDIT, whatever weights the steps saw. */
enum { N_MOVED, SQUARED_VIOLATIONS, SQUARED_STEPS, CREDIT, N_TALLIES };

/* A copy of what is the same for a whole sweep, which writes to the weights cannot alias. */
typedef struct {
    Loss loss;
    Plan plan;
    double rest_margin, doze_margin;
    double tally[N_TALLIES];
} Stepper;

typedef struct {
    double alpha; /* the row's next */
    double scale; /* the multiple of the row to add to the weights */
    bool shrunk;  /* until the next certificate */
    bool dozes;   /* until the rows are next dealt */
} Step;

INLINE Stepper stepper_for(const Solver *s, const Plan *plan) {
    return (Stepper){s->loss, *plan, s->rest_margin, s->doze_margin, {0}};
}

INLINE void prefetch_scalars(Storage storage, const Solver *s, int64_t i) {
    prefetch_offset(storage, &s->X, i);
    __builtin_prefetch(&s->alpha[i]);
    __builtin_prefetch(&s->damping.q[i]);
    __builtin_prefetch(&s->y[i]);
    if (s->sample_weight) __builtin_prefetch(&s->sample_weight[i]);
}

/* `product` is that of row i and the weights. */
INLINE Step take_step(const Solver *s, Stepper *stepper, int64_t i, double alpha, double product) {
    const Loss loss = stepper->loss;
    const Plan plan = stepper->plan;
    double sign = sign_of(s, i), z = sign * product;
    double q = s->damping.q[i] * plan.curvature, b = target_of(s, i), C = cost_of(s, i);
    double slack = loss_slack(loss, alpha, z, b, C);
    if (slack > 0) return (Step){alpha, 0, slack > stepper->rest_margin, stepper->doze_margin > 0};

    double best = loss.logistic && plan.adaptive ? quick_logistic_step(alpha, z, q, C)
                                                 : loss_step(loss, alpha, z, q, b, C);
    double step = best - alpha, mu = loss_convexity(loss, C), violation = step * (q + mu);
    stepper->tally[N_MOVED] += step != 0;
    stepper->tally[SQUARED_VIOLATIONS] += violation * violation;
    stepper->tally[SQUARED_STEPS] += q * step * step;
    stepper->tally[CREDIT] += step * (z + step * (q + mu / 2));
    return (Step){plan.keep == 1 ? best : alpha + plan.keep * step, sign * step * plan.spread,
                  false, fabs(violation) < stepper->doze_margin};
}

/* Stores alpha, and puts the row back on its owner's list unless it is to sit out. */
INLINE void settle_row(const Solver *s, uint32_t i, Step step, uint32_t *list, int64_t *n_kept) {
    s->alpha[i] = step.alpha;
    if (step.shrunk) s->resting[i] = true;
    list[*n_kept] = i;
    *n_kept += !(step.shrunk | step.dozes);
}

INLINE void add_tally(Worker *owner, const Stepper *stepper) {
    for (int k = 0; k < N_TALLIES; k++) owner->sums[k] += stepper->tally[k];
}

#endif
