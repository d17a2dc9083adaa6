/* Which problems over one X are solved together, and for how long. */
#include "auto.h"
#include "linalg/checks.h"
#include "linalg/normal.h"
#include "runtime/platform.h"

static bool can_share(const passcode_task *task) {
    return task->l1_ratio == 0 && !task->positive && isfinite(task->C) && task->n_classes == 0 &&
           task->nu == 0;
}

/* For each of the groups that the threads take side by side. */
static double spare_bytes(const Rows *X, int threads, const GroupTuning *tuning) {
    double of_X = X->n_values * (double)value_size(X->storage);
    return at_most(tuning->spare_bytes + of_X / threads,
                   tuning->memory_share * available_bytes() / threads);
}

static double factor_bytes(const Rows *X, const GroupTuning *tuning) {
    return at_most(tuning->spare_bytes + X->n_values * (double)value_size(X->storage),
                   tuning->factor_memory_share * available_bytes());
}

static bool suits_factor(const passcode_task *task, const Rows *X, double tol, double count,
                         const GroupTuning *tuning) {
    int64_t order = factors_rows(X) ? X->n_rows : X->n_features + 1;
    double terms = (double)(factors_rows(X) ? X->n_features : X->n_rows);
    double work = (terms + (double)order / 3) * (double)order * (double)order / 2;
    double digits = -log10(clip(tol, 1e-15, 0.01));
    double allowed = tuning->factor_work * digits * sqrt(count) * X->n_values;
    return strcmp(task->loss, "squared_error") == 0 &&
           (count > 1 || digits >= tuning->lone_digits) &&
           work <= allowed + tuning->free_factor_work &&
           normal_bytes(order) <= factor_bytes(X, tuning);
}

int choose_group(const passcode_task *task, const passcode_settings *settings, int64_t count,
                 const GroupTuning *tuning) {
    if (settings->method != PASSCODE_AUTO || !can_share(task)) return 1;
    Rows X = view_of(&task->X);
    int threads = settings->n_threads;
    double each = sizeof(double) * (COLUMN_ROW_VECTORS * (double)X.n_rows +
                                    COLUMN_WEIGHT_VECTORS * (double)X.n_features);
    double room = spare_bytes(&X, threads, tuning) / each,
           most = at_most((double)count, MOST_COLUMNS);
    /* A lone group has every thread's memory, and forms its Gram matrix only once. But each thread
     * then keeps sums for all of its columns. */
    double alone = room * threads * each / (each + sizeof(double) * threads * (double)X.n_features);
    if (suits_factor(task, &X, settings->tol, most, tuning))
        return (int)clip((double)count <= at_most(alone, most) ? most : room, 1, most);
    double width = room < SWEPT_COLUMNS ? 1 : at_most(SWEPT_COLUMNS, ceil((double)count / threads));
    return width >= tuning->least_swept ? (int)width : 1;
}

/* In passes of one column, what an epoch of the group costs each. */
static double shared_cost(int count, const GroupTuning *tuning) {
    return tuning->sweep_passes / count;
}

static bool gains_from_sharing(const void *context, const Group *g, const Column *column) {
    const Tuning *tuning = context;
    const GroupTuning *costs = &tuning->groups;
    const Solve *s = column->solve;
    if (column->older.epochs == 0 && !(s->monitor->last.dual < column->older.dual)) return true;
    double needed = epochs_to_go(s, column->older, s->monitor->last.gap);
    double alone = at_most(needed + costs->restart_passes, newton_cost(s, &tuning->primal));
    return needed * shared_cost(g->count, costs) < alone && !out_of_budget(s, 2 * needed);
}

void solve_together(const Solve *const solves[], int count, const passcode_task *task,
                    const passcode_settings *settings, const double *const w0[],
                    const Tuning *tuning) {
    const Solve *s = solves[0];
    if (settings->method != PASSCODE_AUTO || !can_share(task)) return;
    bool factors = suits_factor(task, &s->problem->X, settings->tol, count, &tuning->groups);
    for (int k = 1; k < count; k++)
        factors &= solves[k]->problem->sample_weight == s->problem->sample_weight;
    /* On wide data a corner leaves each column few rows to work on, and not the same ones. */
    bool sweeps = (s->problem->loss.smooth || s->problem->is_tall) &&
                  tuning->groups.least_swept <= count && count <= SWEPT_COLUMNS &&
                  expected_epochs(s, &tuning->choice) * shared_cost(count, &tuning->groups) <
                      newton_cost(s, &tuning->primal);
    if (!factors && !sweeps) return;
    Group g;
    if (open_group(&g, solves, count)) {
        if (settings->warm_start)
            start_group_warm(&g, w0);
        else
            start_group_cold(&g);
        if (factors)
            solve_by_factor(&g, factor_bytes(&s->problem->X, &tuning->groups));
        else
            descend_together(
                &g, (Reviewer){gains_from_sharing, tuning},
                (SweepOptions){&tuning->sweeps, &tuning->dual.proximal, settings->shrinking});
    }
    close_group(&g);
}
