/* Coordinate steps on a local problem: one that stands in for the dual, as CoCoA's and the proximal
 * term's do. */
#ifndef PASSCODE_LOCAL_H
#define PASSCODE_LOCAL_H

#include "walk.h"

/* How much of a write each weight takes, and the squared norms of the rows at those shares. */
typedef struct {
    const double *q;
    const float *shares; /* if NULL, these two stand for them: */
    double feature_share, bias_share;
} Metric;

INLINE Metric plain_metric(const Problem *problem) { return (Metric){problem->q, NULL, 1, 1}; }

INLINE void write_row(Storage storage, Policy policy, Metric metric, const Rows *X, Row row,
                      double scale, double *w) {
    if (policy == OWNED && metric.shares) {
        row_add_shares(storage, X, row, scale, metric.shares, w);
        return;
    }
    const Rows features = with_bias(*X, 0);
    if (X->bias != 0)
        add_to_weight(policy, w, X->n_features, scale * X->bias * metric.bias_share, NULL);
    row_add(storage, policy, &features, row, scale * metric.feature_share, w);
}

typedef struct {
    double sigma;  /* CoCoA's sigma': a step takes a squared norm to be this many times larger */
    double gamma;  /* alpha moves by this share of the step, */
    double spread; /* and the thread's weights by this multiple of it */
} Aggregation;

#define NO_AGGREGATION ((Aggregation){1, 1, 1})

typedef struct {
    const Descent *descent;
    Aggregation aggregation;
    Metric metric;
    bool quick;         /* it takes the loss's quick steps */
    double skip_margin; /* a row that is nearer to optimal is skipped until the next deal */
    double *w;
    double foresight; /* above 0 in the first sweep from a cold start */
} LocalProblem;

/* The first rows of a cold start meet weights that are yet to grow, and would take steps that later
 * sweeps have to undo. So they see w, and their own effect on it, magnified by the growth to come.
 */
INLINE Walk begin_local_walk(const LocalProblem *local, const Part *part, Range span) {
    Walk walk = begin_walk(local->descent, part, local->metric.q, local->w);
    if (local->foresight == 0) return walk;
    walk.growth = pow(2 * (double)part->n_rows / (double)(span.begin + span.end), local->foresight);
    walk.offset = (1 - walk.growth) * walk.problem.X.bias * walk.problem.cold_intercept;
    return walk;
}

/* Updates whose context is a LocalProblem, on weights that are the thread's own or are raced on. */
Update update_owned, update_wild;

typedef struct {
    double alpha; /* the row's next */
    double scale; /* the multiple of the row to add to the weights */
    double slack;
    bool skipped;
} Step;

/* `product` is that of row i and the weights. */
INLINE Step local_step(const LocalProblem *local, Walk *walk, int64_t i, double alpha,
                       double product) {
    const Problem *p = &walk->problem;
    const Aggregation by = local->aggregation;
    double sign = sign_of(p, i), z = sign * (walk->growth * product + walk->offset);
    double q = walk->q[i] * by.sigma * walk->growth, b = target_of(p, i), C = cost_of(p, i);
    double slack = loss_slack(p->loss, alpha, z, b, C);
    if (slack > 0) return (Step){alpha, 0, slack, local->skip_margin > 0};

    double best = local->quick ? loss_quick_step(p->loss, alpha, z, q, b, C)
                               : loss_step(p->loss, alpha, z, q, b, C);
    double step = best - alpha, violation = tally_step(walk, step, z, q, C);
    return (Step){by.gamma == 1 ? best : alpha + by.gamma * step, sign * step * by.spread, 0,
                  violation < local->skip_margin};
}

INLINE void settle_row(Walk *walk, uint32_t i, Step step) {
    walk->alpha[i] = step.alpha;
    relist_row(walk, i, step.slack, step.skipped);
}

#endif
