/* What an update loop does besides its updates: it prefetches, tallies its steps, and keeps the
 * list of active rows. */
#ifndef PASSCODE_WALK_H
#define PASSCODE_WALK_H

#include "descent.h"

/* How many updates ahead a row, and before it the numbers that locate it, are prefetched. */
enum { ROW_LEAD = 8, SCALAR_LEAD = 24 };

/* One thread's own copy of what it needs for a block, which writes to the weights cannot alias. */
typedef struct {
    Problem problem;
    const double *q; /* the squared norms that steps use */
    double *w, *alpha;
    bool *shrunk;
    double shrink_margin;
    double growth, offset; /* local steps take a product with w times the one, plus the other */
    const Probe *probe;
    bool prefetches_weights;
    uint32_t *rows;
    int64_t n_rows, n_kept;
    Tally tally;
} Walk;

INLINE Walk begin_walk(const Descent *d, const Part *part, const double *q, double *w) {
    const Problem *p = d->solve->problem;
    const OrderTuning *tuning = d->active.tuning;
    return (Walk){.problem = *p,
                  .q = q,
                  .w = w,
                  .alpha = d->solve->iterate.alpha,
                  .shrunk = d->active.shrunk,
                  .shrink_margin = d->active.shrink_margin,
                  .growth = 1,
                  .probe = d->options.probe,
                  .prefetches_weights =
                      (double)p->n_weights > tuning->cached_weights && !has_long_rows(p, tuning),
                  .rows = part->rows,
                  .n_rows = part->n_rows,
                  .n_kept = part->n_kept};
}

INLINE void end_walk(Part *part, const Walk *walk) {
    part->n_kept = walk->n_kept;
    part->tally = add_tallies(part->tally, walk->tally);
}

INLINE void prefetch_scalars(Storage storage, const Walk *walk, int64_t i) {
    const Problem *p = &walk->problem;
    prefetch_offset(storage, &p->X, i);
    __builtin_prefetch(&walk->alpha[i]);
    __builtin_prefetch(&walk->q[i]);
    __builtin_prefetch(&p->y[i]);
    if (p->sample_weight) __builtin_prefetch(&p->sample_weight[i]);
}

/* The kth row of the list. */
INLINE uint32_t next_row(Storage storage, const Walk *walk, int64_t k) {
    const Rows *X = &walk->problem.X;
    const uint32_t *rows = walk->rows;
    if (k + SCALAR_LEAD < walk->n_rows) prefetch_scalars(storage, walk, rows[k + SCALAR_LEAD]);
    if (k + ROW_LEAD < walk->n_rows)
        prefetch_row(storage, X, row_at(storage, X, rows[k + ROW_LEAD]));
    if (storage & SPARSE && walk->prefetches_weights && k + 1 < walk->n_rows)
        prefetch_weights(storage, row_at(storage, X, rows[k + 1]), walk->w);
    return rows[k];
}

INLINE int64_t before_reading(const Probe *probe) {
    return probe ? probe->reading(probe->context) : 0;
}

INLINE void after_reading(const Probe *probe, uint32_t i, double z) {
    if (probe) probe->read(probe->context, i, z);
}

INLINE void after_writing(const Probe *probe, uint32_t i, int64_t ticket) {
    if (probe) probe->written(probe->context, i, ticket);
}

/* Of a step that was taken at the margin z. Returns how far the row was from optimal. */
INLINE double tally_step(Walk *walk, double step, double z, double q, double C) {
    double mu = loss_convexity(walk->problem.loss, C), violation = step * (q + mu);
    walk->tally.n_moved += step != 0;
    walk->tally.squared_violations += violation * violation;
    walk->tally.squared_steps += q * step * step;
    walk->tally.credit += step * (z + step * (q + mu / 2));
    return fabs(violation);
}

/* Puts a row back on the list, unless it is shrunk or is skipped until the next deal. */
INLINE void relist_row(Walk *walk, uint32_t i, double slack, bool skipped) {
    bool shrunk = slack > walk->shrink_margin;
    if (shrunk) walk->shrunk[i] = true;
    walk->rows[walk->n_kept] = i;
    walk->n_kept += !(shrunk | skipped);
}

#endif
