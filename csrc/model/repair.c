#include "repair.h"

#include "linalg/algebra.h"

/* Each row moves in proportion to this, so those at a bound or a kink stay there. */
static double room_of(const Solve *s, int64_t i) {
    const Problem *p = s->problem;
    const double alpha = s->iterate.alpha[i];
    const Interval domain = loss_domain(p->loss, cost_of(p, i));
    double room = at_most(at_most(alpha - domain.lower, domain.upper - alpha), cost_of(p, i));
    return p->loss.epsilon > 0 ? at_most(room, fabs(alpha)) : room;
}

static void select_by_room(const void *solve, const Worker *worker, Range rows, Selection *D) {
    (void)worker;
    double rooms[MOST_BLOCK_ROWS];
    for (int64_t i = rows.begin; i < rows.end; i++) rooms[i - rows.begin] = room_of(solve, i);
    select_rows(rows, rooms, D);
}

typedef struct {
    const Solve *solve;
    const Heavy *heavy;
    double *pull; /* as long as w, and 0 outside the heavy columns */
} Repair;

static void repair_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Repair *repair = context;
    const Problem *p = repair->solve->problem;
    double *alpha = repair->solve->iterate.alpha, shares[MOST_BLOCK_ROWS];
    find_margins(p, rows, repair->pull, shares);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const Interval domain = loss_domain(p->loss, cost_of(p, i));
        double moved = alpha[i] + room_of(repair->solve, i) * shares[i - rows.begin];
        if (isfinite(moved)) alpha[i] = clip(moved, domain.lower, domain.upper);
    }
}

/* Least squares with a ridge, cut off at the rows' bounds. Says whether it was needed. */
static bool repair_once(const Repair *repair, double negligible) {
    const Solve *s = repair->solve;
    const Problem *p = s->problem;
    double *miss = sum_implied_weights(s), squares = 0;
    for (const int64_t *j = repair->heavy->columns;
         j < repair->heavy->columns + repair->heavy->count; j++) {
        miss[*j] = (*j < n_penalised(p) ? s->iterate.w[*j] : last_slope(p)) - miss[*j];
        squares += miss[*j] * miss[*j];
    }
    if (!(squares / 2 > negligible)) return false;
    factor_heavy(repair->heavy, s->workers, &p->X, select_by_room, s,
                 (Ridge){1, !p->has_free_intercept});
    divide_heavy(repair->heavy, miss, 1, repair->pull);
    over_rows(s->workers, repair_task, repair);
    return !failed(s);
}

void repair_alpha(const Solve *s, const Heavy *heavy, double size, const RepairTuning *tuning) {
    Arena arena = empty_arena(s->failure);
    Repair repair = {s, heavy, reserve(&arena, s->problem->n_weights, sizeof(double))};
    if (repair.pull) set_weights(s->workers, repair.pull, NULL);
    for (int round = 1; round <= tuning->most_rounds && !failed(s); round++)
        if (!repair_once(&repair, tuning->gap_share * tolerance(s) * size)) break;
    release(arena);
}
