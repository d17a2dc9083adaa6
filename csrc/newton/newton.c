#include "newton.h"

#include "algebra.h"
#include "conjugate.h"
#include "factor.h"
#include "passes.h"
#include "quasi.h"

enum {
    STRIDE_RATIO = 4,
    MOST_SAMPLE_STEPS = 12,
    MOST_TRIALS = 40,
    MOST_IDLE_STEPS = 100,
    MOST_BLIND_EPOCHS = 250
};

static double refresh_cost(const Solver *s) {
    if (count_builders(s) == 0) return INFINITY;
    return factor_cost(s, at_most(first_sample(s), (double)s->n));
}

/* Dense rows start on a small sample, which has to grow several times. */
static double factored_cost(const Solver *s) {
    if (!s->loss.smooth) return 40 + 8 * refresh_cost(s);
    return 1.5 + 0.7 * digits_wanted(s) + (may_have_rare_features(s) ? 2 : 8) * refresh_cost(s);
}

static double conjugate_cost(const Solver *s) {
    if (6 * sizeof(double) * (double)s->width > spare_bytes(s)) return INFINITY;
    if (s->loss.smooth) return 10 * digits_wanted(s);
    return is_tall(s) ? 100 * digits_wanted(s) : INFINITY;
}

/* A factor is worth more than its cost says, since it is immune to ill-conditioning. */
static bool is_narrow(const Solver *s) {
    bool tiny = s->width <= 512 && count_builders(s) > 0;
    return tiny || refresh_cost(s) < (s->loss.smooth ? 200 : 300);
}

double newton_cost(const Solver *s) { return is_narrow(s) ? factored_cost(s) : conjugate_cost(s); }

static int64_t first_stride(const Solver *s) {
    int64_t stride = 1, least_rows = 6 * s->width + 1024;
    if (s->result->progress.gap < 0.1 || !is_narrow(s)) return 1;
    while ((int64_t)s->n_movable / (stride * STRIDE_RATIO) >= least_rows) stride *= STRIDE_RATIO;
    return stride;
}

static bool start(Newton *newton, Solver *s) {
    *newton = (Newton){
        .solver = s, .began = s->result->progress, .stride = first_stride(s), .rounding = 1};
    newton->margins = reserve(s, s->n, sizeof(double));
    newton->old_margins = reserve(s, s->n, sizeof(double));
    newton->gradient = reserve(s, s->width, sizeof(double));
    newton->direction = reserve(s, s->width, sizeof(double));
    newton->origin = reserve(s, s->width, sizeof(double));
    if (!s->loss.smooth && (newton->centres = reserve(s, s->n, sizeof(double)))) {
        copy(newton->centres, s->alpha, s->n);
        newton->rounding = s->result->progress.primal / s->total_cost; /* a typical miss */
        newton->least_rounding = 1e-6 * newton->rounding;
    }
    return is_narrow(s) ? start_quasi_newton(newton) : start_conjugate_gradients(newton);
}

static void move_to(Newton *newton, double t) {
    combine(newton->solver, newton->solver->w, 1, newton->origin, t, newton->direction);
}

/* Newton's method again, on the objective's derivative along the direction, within a bracket. */
static double best_length(Newton *newton, double slope) {
    Solver *s = newton->solver;
    double along = dot(s, newton->origin, newton->direction);
    double squared = dot(s, newton->direction, newton->direction);
    double low = 0, high = INFINITY, t = 1;
    for (int trial = 0; trial < MOST_TRIALS && !s->error; trial++) {
        Derivatives loss = loss_derivatives(newton, t);
        double derivative = along + t * squared + loss.first;
        if (0.2 * slope <= derivative && derivative <= -0.05 * slope) return t;
        *(derivative < 0 ? &low : &high) = t;
        t -= derivative / (squared + loss.second);
        if (!(low < t && t < high)) t = low > 0 ? sqrt(low * high) : high / 8;
    }
    return low;
}

/* Where the loss is smooth the whole step usually does, and its evaluation is not wasted. */
static double move_along(Newton *newton, double slope, bool optimistic) {
    Solver *s = newton->solver;
    double objective = newton->certificate.primal, *margins = newton->margins;
    newton->margins = newton->old_margins;
    newton->old_margins = margins;
    move_to(newton, 1);
    if (optimistic) {
        evaluate(newton);
        bool lower = newton->certificate.primal <= objective * (1 + 1e-13);
        if (lower && fabs(dot(s, newton->gradient, newton->direction)) <= -0.6 * slope) return 1;
    } else
        compute_margins(newton);
    double t = best_length(newton, slope);
    move_to(newton, t);
    evaluate(newton);
    return t;
}

/* What a solution for the sample would lose on all rows, roughly. */
static double sampling_error(const Newton *newton) {
    const Solver *s = newton->solver;
    if (newton->stride == 1) return 0;
    return newton->certificate.primal * (double)(s->width * newton->stride) / s->n_movable;
}

/* Once the objective in play is nearly minimised, moves on to one closer to the true one. */
static bool advance(Newton *newton) {
    Solver *s = newton->solver;
    double error = sampling_error(newton), mismatch = newton->centres ? newton->mismatch : 0;
    bool stuck = newton->stride > 1 && newton->steps >= MOST_SAMPLE_STEPS;
    if (newton->decrement >= 4 * error + 0.05 * mismatch && !stuck) return false;
    bool tight = mismatch <= s->settings.tol * newton->certificate.primal / 2;
    if (newton->stride == 1 && (newton->steps == 0 || tight)) return false;
    bool sharpest = newton->rounding <= newton->least_rounding;
    if (newton->stride > 1 && (mismatch <= error || sharpest || stuck)) {
        if (!stuck && newton->length == 1) move_to(newton, 1);
        newton->stride /= STRIDE_RATIO;
    } else {
        if (newton->stride == 1) copy(newton->centres, s->alpha, s->n);
        newton->rounding = at_least(0.4 * newton->rounding, newton->least_rounding);
    }
    newton->steps = 0;
    evaluate(newton);
    return true;
}

/* On data that is nearly separable the curved rows keep changing, and conjugate gradients crawl.
 * Descent does better if the data is wide, so there they have to be on course for the budget. */
static bool is_lost(const Newton *newton, double gap) {
    const Solver *s = newton->solver;
    if (newton->factor.grams || s->epochs <= newton->began.epochs + MOST_BLIND_EPOCHS) return false;
    if (is_tall(s)) return gap > 1;
    return out_of_budget(s, epochs_to_go(s, newton->began, gap));
}

/* Judges the evaluation if it is of all rows, and says whether there is reason to go on. */
static bool goes_on(Newton *newton, Best *best) {
    Solver *s = newton->solver;
    Certificate c = newton->certificate;
    if (s->error || !isfinite(c.primal - c.dual)) return false;
    if (newton->stride > 1) return !out_of_budget(s, 2 * STEP_EPOCHS);
    judge(s, c, 2 + STEP_EPOCHS);
    if (s->finished) return false;
    newton->idle_steps = keep_if_better(s, best, c) ? 0 : newton->idle_steps + 1;
    return newton->idle_steps < MOST_IDLE_STEPS && !is_lost(newton, best->least_gap);
}

void solve_by_newton(Solver *s, Best *best) {
    Newton newton;
    if (!start(&newton, s)) return;
    evaluate(&newton);
    while (goes_on(&newton, best)) {
        if (newton.factor.grams)
            quasi_newton_direction(&newton);
        else
            conjugate_direction(&newton);
        copy(newton.origin, s->w, s->width);
        newton.decrement = -dot(s, newton.gradient, newton.direction);
        if (!(newton.decrement >= 0)) break;
        if (advance(&newton)) continue;
        newton.length = move_along(&newton, -newton.decrement, s->loss.smooth);
        newton.steps++;
    }
}
