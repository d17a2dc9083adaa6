#include "best.h"

static void keep_weights_task(Solver *s, Worker *worker, Range slice, void *best) {
    (void)worker;
    copy(((Best *)best)->w + slice.begin, s->w + slice.begin, slice.end - slice.begin);
}

static void keep_alpha_task(Solver *s, Worker *worker, void *best) {
    Range rows = part_of(s->n, worker->rank, s->n_workers);
    copy(((Best *)best)->alpha + rows.begin, s->alpha + rows.begin, rows.end - rows.begin);
}

bool keep_if_better(Solver *s, Best *best, Certificate c) {
    if (!isfinite(c.primal - c.dual)) return false;
    if (!best->w) best->w = reserve(s, s->width, sizeof(double));
    if (!best->alpha) best->alpha = reserve(s, s->n, sizeof(double));
    if (s->error) return false;
    if (c.primal < best->primal) over_weights(s, keep_weights_task, best);
    if (c.dual > best->dual) on_workers(s, keep_alpha_task, best);
    bool least = gap_of(c) < best->least_gap;
    best->primal = at_most(best->primal, c.primal);
    best->dual = at_least(best->dual, c.dual);
    best->least_gap = at_most(best->least_gap, gap_of(c));
    return least;
}

void fall_back_on_best(Solver *s, const Best *best) {
    passcode_progress last = s->result->progress;
    if (!best->alpha || (last.primal <= best->primal && last.dual >= best->dual)) return;
    if (!(last.primal <= best->primal)) copy(s->w, best->w, s->width);
    if (!(last.dual >= best->dual)) copy(s->alpha, best->alpha, s->n);
    record(s, certify(s, owned(s->w)));
    if (s->result->progress.gap <= s->settings.tol) s->result->status = PASSCODE_CONVERGED;
}
