#include "truncated.h"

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

Cg start_truncated_newton(const Newton *newton, Arena *arena) {
    const Solve *s = newton->solve;
    const Problem *p = s->problem;
    Cg cg = reserve_cg(s->workers, arena, newton->direction, ridge_of(newton), p->n_outputs);
    if (failed(s)) return cg;
    spend_epochs(s, 0.5);
    cg.heavy = heaviest_columns(s, arena, &newton->tuning->heavy);
    return cg;
}

static void select_by_curvature(const void *newton, const Worker *worker, Range rows,
                                Selection *D) {
    select_curvatures(newton, worker, rows, D);
}

/* With K classes, the factor is only of their mean curvature. */
static bool is_exact(const Cg *cg) { return length_of(cg->last) <= 1; }

/* Its squared norm without the heavy entries, which may be huge and yet matter little. */
static double light_squares(const Cg *cg, double *vector) {
    double kept[MOST_HEAVY];
    const int count = is_exact(cg) ? cg->heavy->count : 0;
    for (int k = 0; k < count; k++)
        kept[k] = vector[cg->heavy->columns[k]], vector[cg->heavy->columns[k]] = 0;
    double squared = dot(cg->workers, vector, vector);
    for (int k = 0; k < count; k++) vector[cg->heavy->columns[k]] = kept[k];
    return squared;
}

double repaired_drift(const Newton *newton, const Cg *cg) {
    if (!cg->heavy || !is_exact(cg) || !(newton->decrement > 0)) return INFINITY;
    double *scaled = leader_of(cg->workers)->scratch, squares = light_squares(cg, newton->gradient);
    divide_heavy(cg->heavy, newton->gradient, 1, scaled);
    for (int k = 0; k < cg->heavy->count; k++)
        squares += scaled[cg->heavy->columns[k]] * newton->gradient[cg->heavy->columns[k]];
    return sqrt(squares);
}

void truncated_newton_direction(const Newton *newton, Cg *cg, double last_epoch) {
    const Solve *s = newton->solve;
    const CgTuning *tuning = &newton->tuning->cg;
    factor_heavy(cg->heavy, s->workers, &s->problem->X, select_by_curvature, newton,
                 ridge_of(newton));
    restart_cg(cg, apply_hessian(newton, NULL), newton->gradient);
    double total_gain = 0, first = light_squares(cg, cg->residual);
    for (int steps = 1; !failed(s); steps++) {
        double gain = step_cg(cg, apply_hessian(newton, next_search(cg)));
        if (!(gain > 0)) break;
        total_gain += gain;
        double left = light_squares(cg, cg->residual);
        /* Nash's rule, that the last step gained well below average, and a shorter gradient too. */
        if (steps * gain <= tuning->gain_share * total_gain &&
            left <= tuning->residual_share * first)
            break;
        if (left <= tuning->gap_share * tolerance(s) * objective_size(newton)) break;
        if (epochs_spent(s) >= last_epoch || out_of_budget(s, 1 + STEP_EPOCHS)) break;
    }
}
