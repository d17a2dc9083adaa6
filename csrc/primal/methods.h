/* A Newton method on the primal, for problems that are narrow or ill-conditioned.
 *
 * Each evaluation of the gradient is a certificate too. A poor start on few features first solves
 * ever larger samples of the rows. A loss with corners is smoothed about the last alpha, ever less:
 * the augmented Lagrangian method. */
#ifndef PASSCODE_PRIMAL_METHODS_H
#define PASSCODE_PRIMAL_METHODS_H

#include "model/monitor.h"
#include "tuning.h"
#include "working.h"

/* About how many passes over the rows it would take; infinite if it needs too much memory. */
double newton_cost(const Solve *s, const PrimalTuning *tuning);

/* Whether it factors the Hessian, or else uses conjugate gradients. */
bool is_narrow(const Solve *s, const PrimalTuning *tuning);

/* Starts from the iterate. If it stalls, or conjugate gradients have used up `cg_epochs`, it leaves
 * the solve unfinished. */
void solve_by_newton(const Solve *s, double cg_epochs, const PrimalTuning *tuning);

/* The same two for the interior-point method, which starts afresh. Its passes are a measure of
 * time: only its steps' products with X count as epochs. It says whether there still was the
 * memory. */
double interior_cost(const Solve *s, const PrimalTuning *tuning);
bool solve_by_interior_point(const Solve *s, const PrimalTuning *tuning);

/* For a smooth loss and no penalty. It starts from `w0`, in the caller's units, unless that is NULL
 * or worse than a cold start, and it finishes the solve. */
void solve_without_penalty(const Solve *s, const double *w0, const PrimalTuning *tuning);

#endif
