#include "repair.h"

#include "linalg/algebra.h"
#include "model/start.h"

/* As many as keep their factor, and the products in it, down to a few passes. */
static int count_heavy(const Problem *p, const HeavyTuning *tuning) {
    double length = mean_row_length(p), products = 2 * tuning->passes * length;
    double count = sqrt(tuning->solve_share * p->X.n_values);
    return (int)clip(length * length > products ? at_most(count, sqrt(products)) : count, 1,
                     MOST_HEAVY);
}

Heavy *heaviest_columns(const Solve *s, Arena *arena, const HeavyTuning *tuning) {
    const Problem *p = s->problem;
    return choose_heavy(s->workers, arena, &p->X, column_squares(s, 1), count_heavy(p, tuning));
}

/* Each row moves in proportion to this, so those at a bound or a kink stay there. */
static double room_of(const Problem *p, int64_t i, double alpha) {
    const Interval domain = loss_domain(p->loss, cost_of(p, i));
    double room = at_most(at_most(alpha - domain.lower, domain.upper - alpha), cost_of(p, i));
    return p->loss.epsilon > 0 ? at_most(room, fabs(alpha)) : room;
}

typedef struct {
    const Solve *solve;
    const Heavy *heavy;
    double *pull; /* as long as w, and 0 outside the heavy columns */
} Repair;

static void rooms_task(const void *context, const Worker *worker) {
    const Repair *repair = context;
    const Solve *s = repair->solve;
    clear_heavy(repair->heavy, worker);
    for (Range rows = {0}; next_block(worker, count_workers(s->workers), 1, &rows);) {
        double rooms[MOST_BLOCK_ROWS];
        Selection movable;
        for (int64_t i = rows.begin; i < rows.end; i++)
            rooms[i - rows.begin] = room_of(s->problem, i, s->iterate.alpha[i]);
        select_rows(rows, rooms, &movable);
        add_heavy_products(repair->heavy, worker, &s->problem->X, &movable);
    }
}

static void repair_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Repair *repair = context;
    const Problem *p = repair->solve->problem;
    double *alpha = repair->solve->iterate.alpha, shares[MOST_BLOCK_ROWS];
    find_margins(p, rows, repair->pull, shares);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const Interval domain = loss_domain(p->loss, cost_of(p, i));
        double moved = alpha[i] + room_of(p, i, alpha[i]) * shares[i - rows.begin];
        if (isfinite(moved)) alpha[i] = clip(moved, domain.lower, domain.upper);
    }
}

/* Least squares, which is exact but for the rows that reach a bound. Says whether it was needed. */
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
    on_workers(s->workers, rooms_task, repair);
    factor_heavy(repair->heavy, s->workers, (Ridge){1, !p->has_free_intercept});
    divide_heavy(repair->heavy, miss, 1, 0, repair->pull);
    over_rows(s->workers, repair_task, repair);
    return !failed(s);
}

Certificate certify_repaired(const Solve *s, const Heavy *heavy, double size,
                             const HeavyTuning *tuning) {
    Arena arena = empty_arena(s->failure);
    Repair repair = {s, heavy, reserve(&arena, s->problem->n_weights, sizeof(double))};
    if (repair.pull) set_weights(s->workers, repair.pull, NULL);
    for (int round = 1; round <= tuning->most_repairs && !failed(s); round++)
        if (!repair_once(&repair, tuning->gap_share * tolerance(s) * size)) break;
    release(arena);
    return certify(s, s->iterate.w, NULL, NULL);
}
