/* The Newton method's state, and its passes over the rows in play. Those that read X count as
 * epochs. An evaluation sets the iterate's alpha to the response to w's margins, so the gradient is
 * w - w-bar. A repair may then move alpha a little. */
#ifndef PASSCODE_PASSES_H
#define PASSCODE_PASSES_H

#include "linalg/products.h"
#include "linalg/ridge.h"
#include "methods.h"

enum { NEWTON_VECTORS = 3 }; /* as long as w */
enum { STEP_EPOCHS = 2 };    /* the most that a line search takes */

typedef struct {
    const Solve *solve;
    const PrimalTuning *tuning;
    int64_t stride;   /* one block of rows in this many stands in for them all */
    double smoothing; /* the range of margins over which a corner of the loss is smoothed */
    double *centres;  /* per row, for a loss with corners: the alpha at the middle of that range */
    bool is_wary;     /* of long steps, which no penalty holds back */
    double *margins, *old_margins;
    double *work; /* for K classes: the workers' room for margins */
    double *gradient, *direction, *origin;

    /* Of the last evaluation. */
    Certificate
        certificate; /* its dual means nothing for a sample, a free intercept or K classes */
    double mismatch; /* the part of the gap that is due to the smoothing */
    double n_curved; /* rows that add to the Hessian */

    /* Of the last step. */
    int steps;        /* how many there have been since the sample or the smoothing changed */
    double decrement; /* twice the gain that it promised */
    double length;    /* as a share of the direction */
} Newton;

/* On all the rows, with no smoothing. It may fail the solve. */
Newton new_newton(const Solve *s, Arena *arena, const PrimalTuning *tuning);

INLINE const char *newton_name(bool factors) { return factors ? "newton-cholesky" : "newton-cg"; }

/* The penalty's curvature. A free intercept has none, but a little keeps the direction finite when
 * no row is curved. */
INLINE Ridge ridge_of(const Newton *newton) {
    const Problem *p = newton->solve->problem;
    double share = p->has_free_intercept ? newton->tuning->intercept_ridge : 1;
    return (Ridge){p->penalty.l2, share * p->penalty.l2};
}

INLINE double objective_size(const Newton *newton) {
    return size_of(newton->solve->problem, newton->certificate.primal);
}

/* Sets the margins of w, and nothing else. */
void compute_margins(const Newton *newton);

/* Sets the margins, alpha, the gradient and the rest of the evaluation. */
typedef struct {
    RowSums rows;
    double n_curved;
} Evaluation;
void evaluate(Newton *newton);

/* The loss's first two derivatives, at a share t of the way from the old margins to the new. */
typedef struct {
    double first, second;
} Derivatives;
Derivatives loss_derivatives(const Newton *newton, double t);

/* The rows of a block that add to the Hessian, weighted for a sample of this stride. */
void select_curved_rows(const Newton *newton, Range rows, int64_t stride, Selection *curved);

/* The same for the rows in play. With K classes, a row's factor is its mean for them all. */
void select_curvatures(const Newton *newton, const Worker *worker, Range rows, Selection *curved);

/* The loss's Hessian times a vector, or its diagonal if that is NULL, in the leader's scratch. */
double *apply_hessian(const Newton *newton, const double *vector);

#endif
