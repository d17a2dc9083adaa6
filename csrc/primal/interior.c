/* Mehrotra's predictor and corrector, on w and alpha together. Each step factors a dense matrix, of
 * the features or of the rows, and the steps are few whatever C, the loss and the scaling are. */
#include "barrier.h"
#include "costs.h"
#include "linalg/algebra.h"
#include "linalg/normal.h"
#include "model/repair.h"
#include "model/start.h"
#include "runtime/platform.h"
#include "truncated.h"

typedef struct {
    const Solve *solve;
    const InteriorTuning *tuning;
    Barrier barrier;
    Normal normal;
    Reduced *reduced;  /* which takes its place, unless this is NULL */
    double *direction; /* of w */
    double *pulls;     /* for each row */

    /* If the factor is of the rows. */
    double *roots;           /* of their curvatures */
    double *intercept_pulls; /* the factor's solution for a free intercept's column */
} Interior;

typedef struct {
    const Problem *problem;
    const double *from;
    double *to;
} Product;

static void margins_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Product *job = context;
    find_margins(job->problem, rows, job->from, job->to + rows.begin);
}

static void set_margins(const Solve *s, double *margins, const double *w) {
    over_rows(s->workers, margins_task, &(Product){s->problem, w, margins});
    spend_epochs(s, 0.5);
}

static void weights_task(const void *context, const Worker *worker, Range rows) {
    const Product *job = context;
    add_implied_weights(job->problem, rows, job->from + rows.begin, worker->scratch);
}

static const double *weights_of(const Solve *s, const double *alpha) {
    spend_epochs(s, 0.5);
    return sum_vectors(s->workers, 1, weights_task, &(Product){s->problem, .from = alpha});
}

/* Sets the direction to the w-bar of this alpha, less the gradient of the rest of the primal. */
static void aim_at(const Interior *in, const double *alpha) {
    const Solve *s = in->solve;
    const double *w_bar = weights_of(s, alpha);
    const int64_t last = n_penalised(s->problem);
    combine(s->workers, in->direction, 1, w_bar, -1, s->iterate.w);
    if (s->problem->has_free_intercept) in->direction[last] = w_bar[last] - last_slope(s->problem);
}

static void factor(const Interior *in) {
    const Problem *p = in->solve->problem;
    const double *curvatures = in->barrier.curvatures;
    spend_epochs(in->solve, 1);
    const Ridge ridge = {1, !p->has_free_intercept};
    if (in->reduced) {
        factor_reduced(in->reduced, curvatures, ridge);
        return;
    }
    if (!in->normal.by_rows) {
        sum_over_rows(&in->normal, curvatures, in->tuning->tiled_share * (double)p->n_weights);
        factor_normal(&in->normal, 1, NULL, ridge);
        return;
    }
    for (int64_t i = 0; i < p->n_rows; i++) in->roots[i] = sign_of(p, i) * sqrt(curvatures[i]);
    factor_normal(&in->normal, 1, in->roots, (Ridge){1, 1});
}

static void solve_by_features(const Interior *in) {
    const Solve *s = in->solve;
    for (int64_t i = 0; i < s->problem->n_rows; i++)
        in->pulls[i] = s->iterate.alpha[i] + in->barrier.shifts[i];
    aim_at(in, in->pulls);
    if (in->reduced)
        solve_reduced(in->reduced, in->direction);
    else
        solve_with_factor(&in->normal.factor, in->direction);
    set_margins(s, in->barrier.margin_changes, in->direction);
}

/* Finds the move in a free intercept's weight that balances alpha, and takes it out of the pulls.
 */
static double balance_pulls(const Interior *in, double imbalance) {
    const Problem *p = in->solve->problem;
    double response = 0;
    for (int64_t i = 0; i < p->n_rows; i++) in->intercept_pulls[i] = in->roots[i] * p->X.bias;
    imbalance += p->X.vector->dot(in->intercept_pulls, in->pulls, p->n_rows);
    solve_with_factor(&in->normal.factor, in->intercept_pulls);
    for (int64_t i = 0; i < p->n_rows; i++)
        response += in->roots[i] * p->X.bias * in->intercept_pulls[i];
    p->X.vector->add(-imbalance / response, in->intercept_pulls, in->pulls, p->n_rows);
    return imbalance / response;
}

/* The roots carry the labels' signs. The pulls end as the changes in alpha. */
static void solve_by_rows(const Interior *in) {
    const Solve *s = in->solve;
    const Problem *p = s->problem;
    const Barrier *b = &in->barrier;
    aim_at(in, s->iterate.alpha);
    set_margins(s, b->margin_changes, in->direction);
    for (int64_t i = 0; i < p->n_rows; i++) {
        double root = fabs(in->roots[i]);
        in->pulls[i] = root > 0 ? b->shifts[i] / root - root * b->margin_changes[i] : 0;
    }
    solve_with_factor(&in->normal.factor, in->pulls);
    if (p->has_free_intercept)
        in->direction[n_penalised(p)] += balance_pulls(in, in->direction[n_penalised(p)]);
    for (int64_t i = 0; i < p->n_rows; i++) {
        in->pulls[i] *= fabs(in->roots[i]);
        b->margin_changes[i] = (b->shifts[i] - in->pulls[i]) / b->curvatures[i];
    }
    combine(s->workers, in->direction, 1, in->direction, 1, weights_of(s, in->pulls));
}

static double find_step(const Interior *in) {
    (in->normal.by_rows ? solve_by_rows : solve_by_features)(in);
    return measure_step(&in->barrier);
}

/* The barrier stops falling at `least`, where further steps mend what rounding has left. */
static bool take_step(const Interior *in, double least, bool is_first) {
    const Solve *s = in->solve;
    const Barrier *barrier = &in->barrier;
    set_margins(s, barrier->margins, s->iterate.w);
    linearise(barrier, 0, false);
    if (barrier->n_walls > 0 || is_first) factor(in);
    double length = failed(s) ? 0 : find_step(in);
    if (barrier->n_walls > 0 && length > 0) {
        double now = complementarity(barrier, 0), fall = complementarity(barrier, length) / now;
        linearise(barrier, at_least(fall * fall * fall * now, least) / barrier->n_walls, true);
        length = find_step(in) * in->tuning->wall_share;
    }
    if (failed(s) || !(length > 0)) return false;
    move_pieces(barrier, length);
    combine(s->workers, s->iterate.w, 1, s->iterate.w, length, in->direction);
    return true;
}

static void take_steps(const Interior *in) {
    const double step_epochs = 6;
    const Solve *s = in->solve;
    const InteriorTuning *tuning = in->tuning;
    double least = 0, least_gap = INFINITY;
    clear_weights(s);
    if (in->normal.by_rows) sum_over_features(&in->normal);
    for (int steps = 0, idle = 0; steps < tuning->most_steps && idle < tuning->most_idle_steps;
         steps++) {
        if (!take_step(in, least, steps == 0)) return;
        spend_epochs(s, 1);
        Certificate c = certify(s, s->iterate.w, NULL, NULL);
        if (!is_finite(c)) return;
        renew_patience(s);
        judge(s, c, step_epochs);
        if (finished(s)) return;
        least = tuning->least_share * at_least(tolerance(s), 1e-14) * size_of(s->problem, c.primal);
        bool is_tight = complementarity(&in->barrier, 0) <= least / tuning->least_share;
        idle += is_tight && !(c.primal - c.dual < least_gap / 2);
        least_gap = at_most(least_gap, c.primal - c.dual);
    }
}

/* Along raw columns, the factor's rounding can leave a drift that no step removes. */
static void judge_repaired_alpha(const Solve *s, Arena *arena, const PrimalTuning *tuning) {
    const Heavy *heavy = heaviest_columns(s, arena, &tuning->heavy);
    if (failed(s)) return;
    repair_alpha(s, heavy, s->monitor->proof.size, &tuning->repair);
    Certificate c = certify(s, s->iterate.w, NULL, NULL);
    renew_patience(s);
    if (is_finite(c)) judge(s, c, 1);
}

static bool has_fewer_rows(const Problem *p) { return p->n_rows < p->n_weights; }

static double spare_bytes(const Problem *p, const InteriorTuning *tuning) {
    return at_most(tuning->spare_bytes + p->X.n_values * (double)value_size(p->X.storage),
                   tuning->memory_share * available_bytes()) -
           barrier_bytes(p);
}

/* Which matrix to factor: the whole of the smaller side, or the features' without some columns. */
typedef struct {
    double cost; /* of one factor */
    bool reduces;
    Disjoint columns;
} Choice;

static Choice choose_factor(const Solve *s, Arena *arena, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    const InteriorTuning *own = &tuning->interior;
    const double bytes = spare_bytes(p, own);
    Choice whole = {.cost = normal_bytes(smaller(p->n_rows, p->n_weights)) <= bytes
                                ? normal_cost(s, has_fewer_rows(p), tuning)
                                : INFINITY};
    if (!may_have_rare_features(p) || whole.cost < own->step_passes) return whole;
    Disjoint columns = find_disjoint(s->workers, arena, p->X);
    if (failed(s) || square_bytes(columns.order) > bytes) return whole;
    double cost = reduced_cost(s, &columns, tuning);
    return cost < whole.cost ? (Choice){cost, true, columns} : whole;
}

double interior_cost(const Solve *s, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    const InteriorTuning *own = &tuning->interior;
    if (p->loss.multiclass || smaller(p->n_rows, p->n_weights) == 0) return INFINITY;
    Arena arena = empty_arena(s->failure);
    double factor = choose_factor(s, &arena, tuning).cost;
    release(arena);
    Interval domain = loss_domain(p->loss, 1);
    bool has_walls = isfinite(domain.lower) || p->loss.epsilon > 0;
    return (has_walls ? own->usual_steps : 1) * (own->step_passes + factor);
}

static void run_with_factor(const Solve *s, Arena *arena, Choice choice,
                            const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    Reduced reduced;
    Interior in = {s,
                   &tuning->interior,
                   start_barrier(s, arena),
                   .reduced = choice.reduces ? &reduced : NULL,
                   .direction = reserve(arena, p->n_weights, sizeof(double)),
                   .pulls = reserve(arena, p->n_rows, sizeof(double)),
                   .roots = reserve(arena, p->n_rows, sizeof(double)),
                   .intercept_pulls = reserve(arena, p->n_rows, sizeof(double))};
    if (choice.reduces)
        reduced = reserve_reduced(choice.columns, arena);
    else
        in.normal = reserve_normal(s->workers, arena, p->X, NULL, has_fewer_rows(p),
                                   spare_bytes(p, &tuning->interior));
    if (!failed(s)) take_steps(&in);
    if (!finished(s)) judge_repaired_alpha(s, arena, tuning);
    end_stage(s, "interior-point");
}

bool solve_by_interior_point(const Solve *s, const PrimalTuning *tuning) {
    Arena arena = empty_arena(s->failure);
    Choice choice = choose_factor(s, &arena, tuning);
    bool fits = choice.cost < INFINITY && !failed(s);
    if (fits) run_with_factor(s, &arena, choice, tuning);
    release(arena);
    return fits;
}
