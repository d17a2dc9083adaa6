#include "search.h"

#include "linalg/algebra.h"

/* A rise in the objective by this share may be rounding. */
static const double OBJECTIVE_NOISE = 1e-13;

void move_to(const Newton *newton, double t) {
    const Solve *s = newton->solve;
    combine(s->workers, s->iterate.w, 1, newton->origin, t, newton->direction);
}

/* Newton's method again, on the objective's derivative along the direction, within a bracket. */
static double best_length(const Newton *newton) {
    const Solve *s = newton->solve;
    const SearchTuning *tuning = &newton->tuning->search;
    int64_t penalised = n_penalised(s->problem);
    double l2 = s->problem->penalty.l2;
    double along = l2 * dot_of_first(s->workers, newton->origin, newton->direction, penalised);
    double squared = l2 * dot_of_first(s->workers, newton->direction, newton->direction, penalised);
    if (s->problem->has_free_intercept)
        along += last_slope(s->problem) * newton->direction[penalised];
    double low = 0, high = INFINITY, t = 1;
    for (int trial = 0; trial < tuning->most_trials && !failed(s); trial++) {
        Derivatives loss = loss_derivatives(newton, t);
        double derivative = along + t * squared + loss.first;
        if (-tuning->undershoot * newton->decrement <= derivative &&
            derivative <= tuning->overshoot * newton->decrement)
            return t;
        *(derivative < 0 ? &low : &high) = t;
        t -= derivative / (squared + loss.second);
        /* With no curved row, the step along a huge column is too long by the square of its size.
         */
        double shorter = high * at_most(tuning->backtrack, sqrt(sqrt(high)));
        if (!(low < t && t < high)) t = low > 0 ? sqrt(low * high) : shorter;
    }
    return low;
}

/* Where the loss is smooth the whole step usually does, and its evaluation is not wasted. */
double try_whole_step(Newton *newton) {
    double objective = newton->certificate.primal, *margins = newton->margins;
    newton->margins = newton->old_margins;
    newton->old_margins = margins;
    move_to(newton, 1);
    if (newton->solve->problem->loss.smooth)
        evaluate(newton);
    else
        compute_margins(newton);
    return objective;
}

double settle_step(Newton *newton, double objective) {
    const Solve *s = newton->solve;
    if (s->problem->loss.smooth) {
        double level = newton->tuning->search.whole_step_slope * newton->decrement;
        bool lower = newton->certificate.primal <= objective * (1 + OBJECTIVE_NOISE);
        if (lower && fabs(dot(s->workers, newton->gradient, newton->direction)) <= level) return 1;
    }
    double t = best_length(newton);
    move_to(newton, t);
    evaluate(newton);
    return t;
}
