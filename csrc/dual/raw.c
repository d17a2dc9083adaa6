#include "raw.h"

#include "model/repair.h"

/* By what a coordinate step moves a row's alpha, for each unit of its margin. */
static void select_by_step(const void *context, const Worker *worker, Range rows, Selection *D) {
    (void)worker;
    const Proximal *t = context;
    const Problem *p = t->solve->problem;
    double steps[MOST_BLOCK_ROWS];
    for (int64_t i = rows.begin; i < rows.end; i++)
        steps[i - rows.begin] =
            is_movable(p, i) ? 1 / (t->q[i] + loss_convexity(p->loss, cost_of(p, i))) : 0;
    select_rows(rows, steps, D);
}

RawColumns find_raw_columns(Proximal *proximal, Arena *arena) {
    const Solve *s = proximal->solve;
    const Rows *X = &s->problem->X;
    RawColumns raw = {.proximal = proximal};
    if (failed(s) || !covers_all(proximal) || !(proximal->level < INFINITY)) return raw;
    int count = 1; /* for the bias */
    for (int64_t j = 0; j < X->n_features && count < MOST_HEAVY; j++)
        count += proximal->mean_squares[j] > proximal->level;
    raw.stiffness = choose_heavy(s->workers, arena, X, proximal->mean_squares, count);
    raw.rooms = choose_heavy(s->workers, arena, X, proximal->mean_squares, count);
    if (!failed(s))
        factor_heavy(raw.stiffness, s->workers, X, select_by_step, proximal, (Ridge){1, 1});
    return raw;
}

void step_raw_columns(const RawColumns *raw, double pace) {
    if (!raw->stiffness) return;
    const Proximal t = *raw->proximal;
    const int64_t *first = raw->stiffness->columns, *end = first + raw->stiffness->count;
    double *step = leader_of(t.solve->workers)->scratch;
    for (const int64_t *j = first; j < end; j++) step[*j] = pace * lag_at(&t, *j);
    divide_heavy(raw->stiffness, step, 1, step);
    for (const int64_t *j = first; j < end; j++) {
        t.centres[*j] += step[*j];
        t.w[*j] += step[*j] * (*j < t.n_penalised ? 1 - (double)t.shares[*j] : 1);
    }
}

void repair_if_lagging(RawColumns *raw, Lag lag, const RepairTuning *tuning) {
    const Solve *s = raw->proximal->solve;
    double size = size_of(s->problem, s->monitor->best.high);
    raw->is_repaired =
        lag.unrepaired - lag.excess > tuning->gap_share * tolerance(s) * size && raw->rooms;
    if (raw->is_repaired) repair_alpha(s, raw->rooms, size, tuning);
}

void follow_repair(RawColumns *raw) {
    if (!raw->is_repaired) return;
    const Proximal t = *raw->proximal;
    const double *w_bar = sum_implied_weights(t.solve);
    for (int64_t j = 0; j < t.count; j++) {
        double slope = j < t.n_penalised ? t.centres[j] : last_slope(t.solve->problem);
        t.w[j] = t.centres[j] + t.shares[j] * (w_bar[j] - slope);
    }
    raw->is_repaired = false;
}
