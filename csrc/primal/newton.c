#include "costs.h"
#include "linalg/algebra.h"
#include "model/repair.h"
#include "model/stationary.h"
#include "quasi.h"
#include "search.h"
#include "truncated.h"

typedef struct {
    Newton newton;
    Quasi *quasi; /* or, if this is NULL, */
    Cg cg;
    passcode_progress began; /* the last certificate before it started */
    double last_cg_epoch;
    double least_smoothing;
    double least_gap;
    int idle_steps; /* since the gap was at its least */
} Run;

static int64_t stride_ratio(const PrimalTuning *tuning) {
    return larger(count_of(tuning->sample.stride_ratio), 2);
}

static int64_t first_stride(const Solve *s, const PrimalTuning *tuning) {
    const SampleTuning *sample = &tuning->sample;
    if (s->monitor->last.gap < sample->least_gap || !is_narrow(s, tuning)) return 1;
    int64_t stride = 1, ratio = stride_ratio(tuning);
    int64_t least_rows =
        count_of(sample->rows_per_weight * (double)s->problem->n_weights + sample->least_rows);
    double share = s->problem->loss.one_class ? s->problem->one_class.nu : 1; /* that has a loss */
    while ((int64_t)(share * s->problem->n_movable) / (stride * ratio) >= least_rows)
        stride *= ratio;
    return stride;
}

/* One class has margins of about |w|^2 over the total. */
static double typical_miss(const Solve *s) {
    const Problem *p = s->problem;
    if (!p->loss.one_class) return s->monitor->last.primal / p->sizes.cost;
    return size_of(p, s->monitor->best.dual) / p->one_class.total;
}

static bool start(Run *run, const Solve *s, Arena *arena, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    Newton *newton = &run->newton;
    *run = (Run){.newton = new_newton(s, arena, tuning),
                 .began = s->monitor->last,
                 .least_gap = s->monitor->proof.is_cold ? INFINITY : s->monitor->last.gap};
    newton->stride = first_stride(s, tuning);
    if (!p->loss.smooth && (newton->centres = reserve(arena, n_duals(p), sizeof(double)))) {
        set_vector(s->workers, newton->centres, s->iterate.alpha, n_duals(p));
        newton->smoothing = typical_miss(s);
        run->least_smoothing = tuning->smoothing.least * newton->smoothing;
    }
    if (is_narrow(s, tuning))
        run->quasi = start_quasi_newton(newton, arena);
    else
        run->cg = start_truncated_newton(newton, arena);
    return !failed(s);
}

/* What a solution for the sample would lose on all rows, roughly. */
static double sampling_error(const Newton *newton) {
    const Problem *p = newton->solve->problem;
    if (newton->stride == 1) return 0;
    return objective_size(newton) * (double)(p->n_weights * newton->stride) / p->n_movable;
}

/* Once the objective in play is nearly minimised, moves on to one closer to the true one. */
static bool refine_objective(Run *run) {
    Newton *newton = &run->newton;
    const Solve *s = newton->solve;
    const SampleTuning *sample = &newton->tuning->sample;
    const SmoothingTuning *smoothing = &newton->tuning->smoothing;
    double error = sampling_error(newton), mismatch = newton->centres ? newton->mismatch : 0;
    double small = sample->error_factor * error + smoothing->mismatch_share * mismatch;
    bool stuck = newton->stride > 1 && newton->steps >= sample->most_steps;
    if (newton->decrement >= small && !stuck) return false;
    bool tight = mismatch <= smoothing->tight_share * tolerance(s) * objective_size(newton);
    if (newton->stride == 1 && (newton->steps == 0 || tight)) return false;
    bool sharpest = newton->smoothing <= run->least_smoothing;
    if (newton->stride > 1 && (mismatch <= error || sharpest || stuck)) {
        if (!stuck && newton->length == 1) move_to(newton, 1);
        newton->stride /= stride_ratio(newton->tuning);
    } else {
        if (newton->stride == 1)
            set_vector(s->workers, newton->centres, s->iterate.alpha, n_duals(s->problem));
        newton->smoothing = at_least(smoothing->factor * newton->smoothing, run->least_smoothing);
    }
    newton->steps = 0;
    evaluate(newton);
    return true;
}

/* On data that is nearly separable the curved rows keep changing, and conjugate gradients crawl.
 * Descent does better if the data is wide, so there they have to be on course for the budget. Not
 * so for softmax, whose descent has no proximal term. */
static bool is_crawling(const Run *run) {
    const Solve *s = run->newton.solve;
    double gap = run->least_gap, grace = run->newton.tuning->grace_epochs;
    if (!run->quasi && epochs_spent(s) >= run->last_cg_epoch) return true;
    if (run->quasi || is_softmax(s->problem) || epochs_spent(s) <= run->began.epochs + grace)
        return false;
    return s->problem->is_tall ? gap > 1 : out_of_budget(s, epochs_to_go(s, run->began, gap));
}

/* At a huge C the gradient is all rounding long before the gap closes. */
static bool is_at_rounding(const Run *run) {
    const Newton *newton = &run->newton;
    const Solve *s = newton->solve;
    double primal = newton->certificate.primal, hopeless = 1e3 * tolerance(s);
    return run->idle_steps >= 3 && newton->decrement <= UNIT * primal &&
           run->least_gap > at_most(hopeless, 1) && has_faint_penalty(s->problem, primal);
}

/* Softmax has no rescue and no nudge, so once w stands still, no more can be proved. */
static bool is_beyond_proof(const Run *run) {
    const Newton *newton = &run->newton;
    return is_softmax(newton->solve->problem) && run->idle_steps >= 5 &&
           newton->decrement <= UNIT * newton->certificate.primal;
}

static double gap_at(const Newton *newton, double drift) {
    return (newton->mismatch + drift * drift / 2) / objective_size(newton);
}

/* Balancing, tidying or repairing alpha takes more passes, so that waits until it may pass or is
 * the last. The first two are also done when they are overdue. */
static void have_judged(const Run *run, double gap, bool is_last) {
    const double next_epochs = 2 + STEP_EPOCHS; /* a direction takes two passes at least */
    const Newton *newton = &run->newton;
    const Solve *s = newton->solve;
    bool overdue = epochs_spent(s) >= s->monitor->last.epochs + newton->tuning->uncertified_epochs;
    bool matters = gap <= tolerance(s) || is_last || out_of_budget(s, next_epochs);
    bool repairs = matters && run->cg.heavy &&
                   gap_at(newton, newton->certificate.drift) > at_least(gap, tolerance(s));
    renew_patience(s);
    if (repairs) repair_alpha(s, run->cg.heavy, objective_size(newton), &newton->tuning->repair);
    if (!repairs && !s->problem->has_free_intercept && !s->problem->loss.multiclass)
        judge(s, newton->certificate, next_epochs);
    else if (matters || overdue)
        judge(s, certify(s, s->iterate.w, NULL, NULL), next_epochs);
}

/* Judges the evaluation if it is of all rows, and says whether there is reason to go on. */
static bool goes_on(Run *run) {
    const Newton *newton = &run->newton;
    const Solve *s = newton->solve;
    Certificate c = newton->certificate;
    if (failed(s) || !is_finite(c)) return false;
    if (newton->stride > 1) return !out_of_budget(s, 2 * STEP_EPOCHS);
    double gap = gap_at(newton, fmin(c.drift, repaired_drift(newton, &run->cg)));
    run->idle_steps = gap < run->least_gap ? 0 : run->idle_steps + 1;
    run->least_gap = at_most(run->least_gap, gap);
    bool gives_up = run->idle_steps >= newton->tuning->most_idle_steps || is_crawling(run) ||
                    is_at_rounding(run);
    bool is_blurred = is_beyond_proof(run);
    have_judged(run, gap, gives_up || is_blurred);
    if (is_blurred && is_noise(s->monitor->proof) && !gives_up) end_as(s, PASSCODE_ROUNDING);
    return !finished(s) && !gives_up;
}

static void take_steps(Run *run) {
    Newton *newton = &run->newton;
    const Solve *s = newton->solve;
    evaluate(newton);
    while (goes_on(run)) {
        if (run->quasi)
            quasi_newton_direction(run->quasi);
        else
            truncated_newton_direction(newton, &run->cg, run->last_cg_epoch);
        set_weights(s->workers, newton->origin, s->iterate.w);
        newton->decrement = -dot(s->workers, newton->gradient, newton->direction);
        if (!(newton->decrement >= 0)) break;
        if (refine_objective(run)) continue;
        newton->length = settle_step(newton, try_whole_step(newton));
        newton->steps++;
    }
}

void solve_by_newton(const Solve *s, double cg_epochs, const PrimalTuning *tuning) {
    Arena arena = empty_arena(s->failure);
    Run run;
    if (start(&run, s, &arena, tuning)) {
        run.last_cg_epoch = epochs_spent(s) + cg_epochs;
        take_steps(&run);
    }
    end_stage(s, newton_name(run.quasi));
    release(arena);
}
