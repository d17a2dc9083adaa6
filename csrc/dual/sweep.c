#include "sweep.h"

#include "experiment.h"
#include "locks.h"

/* How many updates ahead a row, and before it the numbers that locate it, are prefetched. */
enum { ROW_LEAD = 8, SCALAR_LEAD = 24 };
enum { CACHED_WEIGHTS = 1 << 18 };

INLINE void write_row(Storage storage, Policy policy, const Damping *damping, Rows X, Row row,
                      double scale, Weights w) {
    if (policy == OWNED && damping->varies) {
        row_add_shares(storage, &X, row, scale, damping->shares, w.owned);
        return;
    }
    if (X.bias != 0) add_to_weight(policy, w, X.n_features, scale * X.bias * damping->bias_share);
    X.bias = 0;
    row_add(storage, policy, &X, row, scale * damping->feature_share, w);
}

INLINE void update_rows(Storage storage, Policy policy, Solver *s, const Plan *plan, Worker *owner,
                        Range span, Weights w) {
    const Rows X = s->X;
    const Damping damping = s->damping;
    const bool recording = s->lab && s->lab->commits;
    Stepper stepper = stepper_for(s, plan);
    const bool looks_ahead = storage & SPARSE && s->width > CACHED_WEIGHTS && !has_long_rows(s);
    uint32_t *rows = owner->rows;
    int64_t kept = owner->n_kept;

    for (int64_t k = span.begin; k < span.end; k++) {
        if (k + SCALAR_LEAD < owner->n_rows) prefetch_scalars(storage, s, rows[k + SCALAR_LEAD]);
        if (k + ROW_LEAD < owner->n_rows)
            prefetch_row(storage, &X, row_at(storage, &X, rows[k + ROW_LEAD]));
        if (looks_ahead && k + 1 < owner->n_rows)
            prefetch_weights(storage, row_at(storage, &X, rows[k + 1]), w);
        uint32_t i = rows[k];
        Row row = row_at(storage, &X, i);
        double alpha = s->alpha[i];

        int64_t n_held = policy == LOCKED ? lock_row(s, row, owner->held) : 0;
        int64_t commits_before = recording ? atomic_load(&s->n_commits) : 0;
        Step step = take_step(s, &stepper, i, alpha, row_dot(storage, policy, &X, row, w));
        if (step.scale != 0) write_row(storage, policy, &damping, X, row, step.scale, w);
        if (recording) record_commit(s, i, commits_before);
        if (policy == LOCKED) unlock_features(s, owner->held, n_held);

        if (policy == ATOMIC && owner->undo) owner->undo[kept] = alpha;
        settle_row(s, i, step, rows, &kept);
    }
    owner->n_kept = kept;
    add_tally(owner, &stepper);
}

INLINE void with_policy(Storage storage, Solver *s, const Plan *plan, Worker *owner, Range span,
                        Weights w) {
    switch (w.owned ? OWNED : plan->policy) {
    case OWNED: update_rows(storage, OWNED, s, plan, owner, span, w); break;
    case WILD: update_rows(storage, WILD, s, plan, owner, span, w); break;
    case ATOMIC: update_rows(storage, ATOMIC, s, plan, owner, span, w); break;
    case LOCKED: update_rows(storage, LOCKED, s, plan, owner, span, w); break;
    }
}

void sweep(Solver *s, const Plan *plan, Worker *runner, Worker *owner, Range span, Weights w) {
    for (int64_t k = span.begin; k < span.end && !halted(s, runner); k += s->block_rows) {
        Range block = {k, smaller(k + s->block_rows, span.end)};
        WITH_STORAGE(s->X.storage, with_policy, s, plan, owner, block, w);
    }
}
