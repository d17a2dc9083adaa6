#include "costs.h"

#include "linalg/cg.h"
#include "linalg/cholesky.h"
#include "passes.h"

/* Beyond what descent needs. */
static double spare_bytes(const Problem *p, const CostTuning *cost) {
    Storage storage = p->X.storage;
    int64_t per_value = value_size(storage) + (storage & SPARSE ? column_size(SPARSE) : 0);
    double of_classes =
        p->loss.multiclass ? cost->spare_per_dual * (double)(n_duals(p) + p->n_weights) : 0;
    return cost->spare_bytes + cost->spare_share * p->X.n_values * (double)per_value + of_classes;
}

int count_builders(const Solve *s, const PrimalTuning *tuning) {
    return (int)at_most(spare_bytes(s->problem, &tuning->cost) /
                            square_bytes(s->problem->n_weights),
                        count_workers(s->workers));
}

/* Of one row's outer product. */
static double tiled_cost(const Problem *p, const CostTuning *cost) {
    double pitch = (double)pitch_for(weights_per_output(p));
    return cost->tiled_product * pitch * pitch / 2 + pitch;
}

double least_tiled_length(const Problem *p, const PrimalTuning *tuning) {
    return sqrt(2 * tiled_cost(p, &tuning->cost) / tuning->cost.scattered_product);
}

/* Of a pass over all rows, in stored values of a scalar loss's. */
static double pass_cost(const Problem *p, const CostTuning *cost) {
    double K = p->loss.multiclass ? (double)p->n_outputs : 0;
    double per_class = p->X.storage & SPARSE ? cost->sparse_class : 2 * cost->tiled_product;
    return p->X.n_values * (1 + per_class * K) +
           (cost->row + cost->class_row * K) * (double)p->n_rows;
}

static double row_cost(const Problem *p, const CostTuning *cost) {
    double length = mean_row_length(p);
    return cost->row + at_most(cost->scattered_product * length * length / 2, tiled_cost(p, cost));
}

/* A third of the products that as many full rows would take. */
static double cholesky_cost(int64_t order, const CostTuning *cost) {
    double pitch = (double)pitch_for(order);
    return pitch * ((cost->tiled_product * pitch * pitch / 2 + pitch) / 3 + pitch);
}

/* Infinite if there is not the memory. */
static double class_factor_cost(const Solve *s, bool is_whole, double rows,
                                const CostTuning *cost) {
    const Problem *p = s->problem;
    int64_t side = weights_per_output(p);
    double K = (double)p->n_outputs, workers = count_workers(s->workers);
    double bytes = is_whole ? square_bytes(p->n_weights) + workers * square_bytes(side)
                            : K * square_bytes(side);
    if (bytes > spare_bytes(p, cost)) return INFINITY;
    double listed = at_most(rows * K, (double)p->n_rows),
           chosen = at_most(rows_per_block(p, is_whole, rows), listed);
    double forming = (is_whole ? K * (K - 1) / 2 : K) *
                     (2 * listed + chosen * row_cost(p, cost) + (double)(side * side));
    double factoring = is_whole ? cholesky_cost(p->n_weights, cost) : K * cholesky_cost(side, cost);
    return (forming + factoring) / pass_cost(p, cost);
}

bool factors_whole(const Solve *s, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    double rows = tuning->factor.least_rows +
                  tuning->factor.least_rows_per_weight * (double)weights_per_output(p);
    return class_factor_cost(s, true, rows, &tuning->cost) < tuning->cost.dearest_whole_factor;
}

double factor_cost(const Solve *s, double rows, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    const CostTuning *cost = &tuning->cost;
    if (p->loss.multiclass) return class_factor_cost(s, factors_whole(s, tuning), rows, cost);
    if (count_builders(s, tuning) == 0) return INFINITY;
    double workers = count_workers(s->workers), forming = rows * row_cost(p, cost);
    forming *= workers / count_builders(s, tuning);
    return (forming + cholesky_cost(p->n_weights, cost)) / pass_cost(p, cost);
}

double normal_cost(const Solve *s, bool by_rows, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    const CostTuning *cost = &tuning->cost;
    double forming = by_rows ? 0 : (double)p->n_rows * row_cost(p, cost);
    return (forming + cholesky_cost(by_rows ? p->n_rows : p->n_weights, cost)) / pass_cost(p, cost);
}

/* One thread forms it, an entry at a time. */
double reduced_cost(const Solve *s, const Disjoint *columns, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    const CostTuning *cost = &tuning->cost;
    double products = p->X.n_values * mean_row_length(p) / 2 + columns->products;
    double forming = cost->reduced_product * products;
    return (forming + cholesky_cost(columns->order, cost)) / pass_cost(p, cost);
}

double first_factor_rows(const Solve *s, const PrimalTuning *tuning) {
    const FactorTuning *factor = &tuning->factor;
    double per_row = factor_cost(s, 1, tuning) - factor_cost(s, 0, tuning);
    double passes = may_have_rare_features(s->problem) ? factor->sparse_passes : factor->passes;
    double weights = (double)weights_per_output(s->problem);
    return factor->least_rows + clip(passes / per_row, factor->least_rows_per_weight * weights,
                                     factor->most_rows_per_weight * weights);
}

static double refresh_cost(const Solve *s, const PrimalTuning *tuning) {
    if (factor_cost(s, 0, tuning) == INFINITY) return INFINITY;
    return factor_cost(s, at_most(first_factor_rows(s, tuning), (double)s->problem->n_rows),
                       tuning);
}

/* A factor is worth more than its cost says, since it is immune to ill-conditioning. */
bool is_narrow(const Solve *s, const PrimalTuning *tuning) {
    const CostTuning *cost = &tuning->cost;
    const Problem *p = s->problem;
    if ((double)p->n_weights <= cost->always_narrow) return refresh_cost(s, tuning) < INFINITY;
    return refresh_cost(s, tuning) <
           (p->loss.smooth ? cost->dearest_factor : cost->dearest_cornered_factor);
}

static double factored_cost(const Solve *s, const PrimalTuning *tuning) {
    const CostTuning *cost = &tuning->cost;
    double refresh = refresh_cost(s, tuning);
    if (!s->problem->loss.smooth) return cost->cornered_passes + cost->refreshes * refresh;
    return cost->factored_passes + cost->factored_passes_per_digit * digits_wanted(s) +
           (may_have_rare_features(s->problem) ? cost->sparse_refreshes : cost->refreshes) *
               refresh;
}

static double cg_cost(const Solve *s, const CostTuning *cost) {
    const Problem *p = s->problem;
    double bytes = (NEWTON_VECTORS + CG_VECTORS) * sizeof(double) * (double)p->n_weights;
    if (bytes > spare_bytes(p, cost)) return INFINITY;
    if (p->loss.smooth) return cost->cg_passes_per_digit * digits_wanted(s);
    return cost->cornered_cg_passes_per_digit * digits_wanted(s);
}

double newton_cost(const Solve *s, const PrimalTuning *tuning) {
    return is_narrow(s, tuning) ? factored_cost(s, tuning) : cg_cost(s, &tuning->cost);
}
