#include "descent.h"

#include "damping.h"
#include "epoch.h"
#include "estimate.h"

/* Short sweeps go by without an estimate until they add up to this many epochs. */
static const double EPOCHS_PER_ESTIMATE = 0.2;

/* A certificate costs about an epoch, and brings back rows that were shrunk by mistake. */
static double epochs_until_overdue(const Solver *s) {
    const double usual = 8, small_problem = 1e5;
    if (s->epochs < usual && s->n_values < small_problem) return at_least(s->epochs, 1);
    return at_least(s->epochs / 4, usual);
}

/* Where no write can be lost, w is the sum that defines w-bar, taken in another order. It rounds no
 * worse than a few fresh sums would, if the steps were few and none was far larger than the end
 * result. Serial descent from zero keeps its squared steps below twice the objective. Damping
 * magnifies the rounding up to a thousandfold, so then it cannot vouch for a tiny gap. */
static Certificate certify_answer(Solver *s) {
    const double most_epochs = 16, most_steps = 100, least_damped_gap = 1e-7;
    if (s->plan.adaptive && s->plan.scheme != SHARED && s->epochs <= most_epochs) {
        Certificate c = certify_given(s, current_answer(s), running_w_bar(s));
        bool above_rounding = !is_damped(s) || gap_of(c) > least_damped_gap;
        if (above_rounding && s->squared_steps <= most_steps * c.primal) return c;
    }
    return certify(s, current_answer(s));
}

Certificate descend(Solver *s) {
    double overdue = s->epochs + epochs_until_overdue(s), estimated = s->epochs;
    double primal = s->result->progress.primal;
    /* After a certificate has failed, aim lower rather than fail the next one too. */
    double goal = s->settings.tol * (s->epochs > 0 ? 0.7 : 0.9);
    bool rough = s->result->progress.gap > 0.1;
    double old_lag = INFINITY;
    while (!s->error && !out_of_budget(s, next_sweep_epochs(s))) {
        run_sweep(s);
        if (s->epochs >= overdue) break;
        if (s->epochs < estimated + EPOCHS_PER_ESTIMATE) continue;
        estimated = s->epochs;
        double lag = measure_lag(s).excess, excess = estimate_excess(s) + lag;
        if (rough && excess <= goal * primal) primal = estimate_primal(s);
        if (!(excess > goal * primal && excess < INFINITY)) break;
        bool lingers = lag > 0.8 * excess && lag > 0.6 * old_lag;
        if (lingers && is_damped(s)) loosen_ties(s);
        old_lag = lingers ? INFINITY : lag;
    }
    return certify_answer(s);
}

void conclude_descent(Solver *s, Certificate certificate) {
    /* The budget must cover a sweep over the rows that come back, so they are dealt first. */
    if (!s->error && gap_of(certificate) > s->settings.tol) deal_rows(s, s->serial_sweeps_due > 0);
    judge(s, certificate, next_sweep_epochs(s));
    if (s->finished) collect_weights(s, current_answer(s));
}
